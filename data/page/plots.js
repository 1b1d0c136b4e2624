// The Chart.js configurations of a run's timeline: the time axis, a row's lines, and a heat map.

// Every chart has the same, so that one moment is at one place in all. style.css has it too.
const AXIS_PIXELS = 64;

/** @type {Map<string, CanvasPattern | string>} */
const patterns = new Map();

/** Each state has a pattern as well as a colour. @param {State} state */
function patternOf(state) {
  const key = state + theme.back;
  const known = patterns.get(key);
  if (known) return known;
  const tile = Object.assign(document.createElement('canvas'), {width: 6, height: 6});
  const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext('2d'));
  pen.fillStyle = {ok: theme.back, high: theme.atLimit, down: theme.error, empty: theme.back, unknown: theme.back}[state];
  pen.fillRect(0, 0, 6, 6);
  pen.fillStyle = {ok: theme.back, high: '#1c2128', down: theme.back, empty: theme.rule, unknown: theme.rule}[state];
  for (let at = 0; at < 6; ++at) {
    if (state === 'down' || state === 'unknown') pen.fillRect(at, 5 - at, 1, 1);
    if (state === 'down') pen.fillRect(at, at, 1, 1);
  }
  if (state === 'high') pen.fillRect(2, 2, 1, 1);
  if (state === 'empty') pen.fillRect(0, 2, 3, 1);
  const pattern = pen.createPattern(tile, 'repeat') ?? theme.back;
  patterns.set(key, pattern);
  return pattern;
}

/** Round times, at least 70 pixels apart. @param {View} view @param {number} widthPixels */
function timeTicks(view, widthPixels) {
  const rough = view.seconds / Math.max(2, (widthPixels - AXIS_PIXELS) / 70);
  const decimal = [1, 2, 5, 10].map(factor => factor * 10 ** Math.floor(Math.log10(rough)));
  const clock = [15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 14400, 21600, 43200, 86400];
  const spacing = [...(view.runEnd > 600 && rough > 10 ? clock : []), ...decimal].find(one => one >= rough) ?? rough;
  const first = Math.ceil(view.start / spacing);
  return Array.from({length: Math.floor(view.end / spacing) - first + 1}, (_, at) => (first + at) * spacing);
}

/**
 * @param {View} view
 * @param {number} widthPixels
 * @param {import('chart.js').ScaleOptions<'linear'>} valueAxis
 * @returns {import('chart.js').ChartOptions<'line'>}
 */
function timelineOptions(view, widthPixels, valueAxis) {
  return {
    events: [],
    parsing: false,
    layout: {autoPadding: false},
    plugins: {legend: {display: false}, tooltip: {enabled: false}},
    scales: {
      x: {
        type: 'linear', min: view.start, max: view.end, afterBuildTicks: ticksAt(timeTicks(view, widthPixels)),
        ticks: {display: false}, grid: {drawTicks: false},
      },
      y: {
        type: 'linear', grid: {drawTicks: false}, ...valueAxis,
        afterFit: axis => Object.assign(axis, {width: AXIS_PIXELS}),
      },
    },
  };
}

/** The times over all the charts. @param {View} view @param {number} widthPixels @returns {ChartConfig} */
function timeAxisConfig(view, widthPixels) {
  /** @type {ChartPlugin} */
  const labels = {
    id: 'times',
    afterDraw({ctx, scales: {x}, height, width}) {
      for (const {value} of x.ticks) {
        const at = x.getPixelForValue(value);
        if (at > width - 26) continue;
        drawText(ctx, view.timeText(value), {x: at, y: height / 2, align: 'center', colour: theme.faint});
      }
    },
  };
  const options = timelineOptions(view, widthPixels, {ticks: {display: false}, grid: {display: false, drawTicks: false}});
  return {type: 'line', data: {datasets: []}, options, plugins: [labels]};
}

/** A line that holds each step's value, and breaks where there is none.
 * @param {View} view @param {(step: number) => ?number} valueAt */
function steppedPoints(view, valueAt) {
  const points = [];
  const steps = view.stepsIn();
  const clamped = (/** @type {number} */ edge) => Math.min(view.end, Math.max(view.start, view.edges[edge]));
  /** @type {?number} */
  let before = null;
  for (const step of steps) {
    const value = valueAt(step);
    if (value === before) continue;
    if (value === null) points.push({x: clamped(step), y: before ?? NaN});
    points.push({x: clamped(step), y: value ?? NaN});
    before = value;
  }
  if (before !== null) points.push({x: view.end, y: before});
  return points;
}

/**
 * Calls `draw` for each stretch of pixels that has one look. A step narrower than a pixel gets a
 * whole one, unless a graver step has it.
 * @template Look
 * @param {View} view
 * @param {Series[]} all
 * @param {number} width
 * @param {(step: number) => Look} lookAt
 * @param {(look: Look, left: number, width: number) => void} draw
 */
function forEachStretch(view, all, width, lookAt, draw) {
  /** @type {number[]} */
  const stepByPixel = [];
  for (const step of view.stepsIn()) {
    const left = Math.max(0, Math.floor(view.fractionOf(view.edges[step]) * width));
    const right = Math.min(width, Math.max(left + 1, Math.floor(view.fractionOf(view.edges[step + 1]) * width)));
    for (let pixel = left; pixel < right; ++pixel) {
      const held = stepByPixel[pixel];
      if (held === undefined || highestGravityAt(all, step) > highestGravityAt(all, held)) stepByPixel[pixel] = step;
    }
  }
  const looks = stepByPixel.map(lookAt);
  let left = 0;
  looks.forEach((look, pixel) => {
    if (looks[pixel + 1] === look) return;
    draw(look, left, pixel + 1 - left);
    left = pixel + 1;
  });
}

/** Marks where a row was at its limit, down, unused or not measured.
 * @param {View} view @param {() => Series[]} seriesNow @returns {ChartPlugin} */
function stateMarks(view, seriesNow) {
  return {
    id: 'states',
    afterDatasetsDraw({ctx, chartArea: {left, top, width, height}}) {
      const all = seriesNow();
      const [series] = all;
      const lookAt = (/** @type {number} */ step) => {
        const state = all.some(one => stateAt(one, step) === 'high') ? 'high' : stateAt(series, step);
        return state === 'ok' && hasGapAt(series, step) ? 'gap' : state;
      };
      forEachStretch(view, all, Math.floor(width), lookAt, (look, x, pixels) => {
        if (look === 'ok') return;
        const isStripe = look === 'high' || look === 'gap';
        ctx.fillStyle = patternOf(look === 'gap' ? 'unknown' : look);
        ctx.fillRect(left + x, isStripe ? 0 : top, pixels, isStripe ? 6 : height);
        if (isStripe || pixels < 80) return;
        ctx.fillStyle = theme.back;
        if (look === 'down') ctx.fillRect(left + x + pixels / 2 - 38, top + height / 2 - 9, 76, 17);
        drawText(ctx, stateText(series, view.stepAt(view.start + view.seconds * (x + pixels / 2) / width)), {
          x: left + x + pixels / 2, y: top + height / 2, align: 'center',
          colour: look === 'down' ? theme.error : theme.faint, isBold: look === 'down',
        });
      });
    },
  };
}

/** One row: a filled line, a dotted one for a second direction, and the limit dashed.
 * @param {View} view @param {() => Series[]} seriesNow @param {number} widthPixels @returns {ChartConfig} */
function linesConfig(view, seriesNow, widthPixels) {
  const all = seriesNow();
  /** @param {(step: number) => ?number} valueAt @param {Partial<import('chart.js').ChartDataset<'line'>>} style */
  const line = (valueAt, style) =>
    ({stepped: true, pointRadius: 0, borderWidth: 1.5, ...style, data: steppedPoints(view, valueAt)});
  const styles = [
    {borderColor: theme.first, backgroundColor: theme.heat(0.22), fill: 'origin', order: 1},
    {borderColor: theme.second, borderDash: [2, 2], borderWidth: 2},
  ];
  const datasets = all.flatMap((series, at) => [
    line(step => meanAt(series, step), styles[at % 2]),
    ...series.means.length > 0 ? [line(step => peakAt(series, step), {borderColor: theme.heat(0.45), borderWidth: 1, order: 2})] : [],
  ]);
  datasets.push(line(step => limitAt(all[0], step), {borderColor: theme.ink, borderDash: [6, 4], borderWidth: 1}));

  const values = datasets.flatMap(({data}) => data.map(point => point.y)).filter(Number.isFinite);
  const min = values.reduce((least, value) => Math.min(least, value), 0);
  const max = values.reduce((most, value) => Math.max(most, value), 0);
  const options = timelineOptions(view, widthPixels, {
    min, max: max > min ? max : 1, afterBuildTicks: ticksAt(values.length === 0 ? [] : [...new Set([min, max])]),
    ticks: {
      autoSkip: false, font: {size: 11}, padding: 3,
      callback: value => value === 0 ? '0' : quantityText(Number(value), all[0].unit, 3),
    },
  });
  return {type: 'line', data: {datasets}, options, plugins: [stateMarks(view, seriesNow)]};
}

/** @param {Series[]} parts */
function heatRowPixels(parts) {
  return Math.max(2, Math.min(9, Math.floor(108 / parts.length)));
}

/** A row of colour for each part.
 * @param {View} view @param {Series[]} parts @param {number} widthPixels @returns {ChartConfig} */
function heatMapConfig(view, parts, widthPixels) {
  const loadAt = loadAmong(parts);
  const rowPixels = heatRowPixels(parts);
  /** @type {ChartPlugin} */
  const cells = {
    id: 'cells',
    afterDraw({ctx, chartArea: {left, width}}) {
      parts.forEach((part, row) => {
        const fillAt = (/** @type {number} */ step) => {
          const state = stateAt(part, step);
          return state === 'ok' ? theme.heat(0.05 + Math.round(20 * loadAt(part, step)) / 21) : patternOf(state);
        };
        forEachStretch(view, [part], Math.floor(width), fillAt, (fill, x, pixels) => {
          ctx.fillStyle = fill;
          ctx.fillRect(left + x, row * rowPixels, pixels, rowPixels - (rowPixels > 3 ? 1 : 0));
        });
      });
    },
  };
  const options = timelineOptions(view, widthPixels, {ticks: {display: false}, grid: {display: false, drawTicks: false}});
  return {type: 'line', data: {datasets: []}, options, plugins: [cells]};
}
