// The survey's charts: bandwidth for each loop, and latency by the size of the data.

/**
 * @typedef {object} Survey
 * @property {'survey'} kind
 * @property {{kernel: string, threads: string, rate: number}[]} bars
 * @property {{name: string, bytes: ?number, nanoseconds: number}[]} levels with the size at which each ends
 * @property {{x: number, y: number}[]} points bytes and nanoseconds
 */

/** @param {number} bytes */
function sizeText(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(bytes) / 10));
  return `${+(bytes / 1024 ** power).toPrecision(3)} ${['B', 'KiB', 'MiB', 'GiB'][power]}`;
}

/** @param {Survey['bars']} unsorted @returns {ChartConfig} */
function bandwidthConfig(unsorted) {
  const kernels = unsorted.map(bar => bar.kernel);
  const bars = [...unsorted].sort((left, right) => kernels.indexOf(left.kernel) - kernels.indexOf(right.kernel));
  const rateText = (/** @type {number | string} */ rate) => quantityText(Number(rate), 'bytes/s', 3);
  /** @type {ChartPlugin} */
  const values = {
    id: 'values',
    afterDatasetsDraw(chart) {
      chart.getDatasetMeta(0).data.forEach(({x, y}, at) =>
        drawText(chart.ctx, rateText(bars[at].rate), {x: x + 6, y, align: 'left', colour: theme.ink}));
    },
  };
  return {
    type: 'bar',
    data: {
      labels: bars.map(bar => `${bar.kernel}, ${bar.threads}`),
      datasets: [{data: bars.map(bar => bar.rate), backgroundColor: theme.heat(0.7)}],
    },
    options: {
      indexAxis: 'y', events: [], layout: {padding: {right: 64}}, plugins: {legend: {display: false}},
      scales: {x: {ticks: {callback: rateText, maxRotation: 0}}, y: {grid: {display: false}, ticks: {autoSkip: false}}},
    },
    plugins: [values],
  };
}

/** A band for each level, with its end and its typical latency. @param {Survey['levels']} levels @returns {ChartPlugin} */
function levelBands(levels) {
  return {
    id: 'levels',
    beforeDatasetsDraw({ctx, scales: {x}, chartArea: {left, right, top, bottom}}) {
      let start = left;
      levels.forEach(({name, bytes, nanoseconds}, at) => {
        const end = bytes === null ? right : Math.min(right, x.getPixelForValue(bytes));
        ctx.fillStyle = theme.heat(at % 2 === 0 ? 0.12 : 0.03);
        ctx.fillRect(start, 0, end - start, bottom);
        // In a narrow band the figures would overlap those of its neighbours.
        [name, quantityText(nanoseconds, 'ns', 3), bytes === null || end - start < 76 ? '' : `to ${sizeText(bytes)}`]
          .slice(0, end - start < 40 ? 1 : 3).forEach((text, line) => drawText(ctx, text, {
            x: (start + end) / 2, y: top - 42 + 15 * line, align: 'center', colour: theme.ink, isBold: line === 0,
          }));
        start = end;
      });
    },
  };
}

/** Both axes are logarithmic, so that L1 and L2 can be read beside DRAM. @param {Survey} survey @returns {ChartConfig} */
function latencyConfig({points, levels}) {
  const [min, max] = [points[0].x, points[points.length - 1].x];
  const sizes = Array.from({length: 20}, (_, power) => 4096 * 4 ** power).filter(bytes => bytes >= min && bytes <= max);
  const latencies = points.map(point => point.y);
  const [lowest, highest] = [Math.min(...latencies) / 1.5, Math.max(...latencies) * 1.3];
  const round = [0.1, 1, 10, 100, 1000].flatMap(power => [power, 2 * power, 5 * power]);
  return {
    type: 'line',
    data: {datasets: [{data: points, borderColor: theme.first, backgroundColor: theme.first, borderWidth: 1.5}]},
    options: {
      layout: {padding: {top: 52}},
      interaction: {mode: 'nearest', axis: 'x', intersect: false},
      plugins: {
        legend: {display: false},
        tooltip: {
          displayColors: false,
          callbacks: {title: ([item]) => sizeText(item.parsed.x), label: item => quantityText(item.parsed.y, 'ns', 3)},
        },
      },
      scales: {
        x: {type: 'logarithmic', min, max, afterBuildTicks: ticksAt(sizes), ticks: {callback: bytes => sizeText(Number(bytes))}},
        y: {
          type: 'logarithmic', min: lowest, max: highest,
          afterBuildTicks: ticksAt(round.filter(value => value >= lowest && value <= highest)),
          ticks: {callback: value => `${value} ns`},
        },
      },
    },
    plugins: [levelBands(levels)],
  };
}

/** @param {Survey} survey */
function showSurvey(survey) {
  if (survey.bars.length > 0) {
    new LiveChart(elementWithId('bandwidth'), 26 * survey.bars.length + 36, () => bandwidthConfig(survey.bars))
      .describe('Bandwidth of each loop. The table below has the figures.');
  }
  if (survey.points.length > 0) {
    new LiveChart(elementWithId('latency'), 380, () => latencyConfig(survey))
      .describe('Latency by the size of the data. The table below has the figures.');
  }
}
