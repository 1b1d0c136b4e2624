// The chart of a comparison: each figure's change, with its interval.

/**
 * @typedef {object} Bar
 * @property {string} label
 * @property {string} text "+9.5%"
 * @property {string} verdict "higher", "lower", "same" or "unclear"
 * @property {boolean} isGood
 * @property {boolean} isBad
 * @property {number} ratio after over before
 * @property {?number} low
 * @property {?number} high null beside a `low` is an interval without an upper end
 *
 * @typedef {{kind: 'diff', bars: Bar[]}} Comparison
 */

/** @param {number} ratio */
function changeText(ratio) {
  if (ratio >= 2) return `${+ratio.toPrecision(3)}x`;
  return ratio === 1 ? '0' : `${ratio > 1 ? '+' : '−'}${+Math.abs(100 * ratio - 100).toPrecision(3)}%`;
}

/** The axis is logarithmic, so that half and double are equally far from no change.
 * @param {Bar[]} bars @returns {ChartConfig} */
function changesConfig(bars) {
  const reach = 1.15 * Math.max(0.05, ...bars.flatMap(({verdict, ratio, low, high}) =>
    (verdict === 'unclear' ? [ratio] : [ratio, low, high]).map(value => value ? Math.abs(Math.log(value)) : 0)));
  const colourOf = (/** @type {Bar} */ {isGood, isBad}) => isGood ? theme.good : isBad ? theme.error : theme.faint;
  const roundRatio = [1.01, 1.02, 1.05, 1.1, 1.25, 1.5, 2, 4, 10, 100, 1e4].reverse().find(ratio => Math.log(ratio) < reach / 1.2) ?? 1.01;
  /** @type {ChartPlugin} */
  const labels = {
    id: 'labels',
    afterDatasetsDraw({ctx, scales: {x, y}, chartArea: {left, right}}) {
      bars.forEach((bar, at) => {
        const middle = y.getPixelForValue(at);
        ctx.fillStyle = colourOf(bar);
        ctx.fillRect(x.getPixelForValue(Math.log(bar.ratio)) - 2, middle - 6, 4, 12);
        const label = bar.label.length > (right - left) / 10 ? `…${bar.label.slice(-(right - left) / 10)}` : bar.label;
        drawText(ctx, label, {x: left + 2, y: middle - 14, align: 'left', colour: theme.ink});
        drawText(ctx, `${bar.text}, ${bar.verdict}`, {x: right - 2, y: middle - 14, align: 'right', colour: colourOf(bar)});
      });
    },
  };
  /** @returns {[number, number]} */
  const intervalOf = (/** @type {Bar} */ {ratio, low, high}) => low === null
    ? [Math.log(ratio), Math.log(ratio)] : [Math.max(-reach, Math.log(low)), Math.min(reach, Math.log(high ?? Infinity))];
  return {
    type: 'bar',
    data: {
      labels: bars.map(bar => bar.label),
      // Chart.js 3 draws a pair as a floating bar, but its types do not say so.
      datasets: [{data: /** @type {never[]} */ (bars.map(intervalOf)), backgroundColor: theme.heat(0.4), barThickness: 8}],
    },
    options: {
      indexAxis: 'y', events: [], layout: {padding: {top: 6}}, plugins: {legend: {display: false}},
      scales: {
        x: {
          min: -reach, max: reach, afterBuildTicks: ticksAt([-1, 0, 1].map(side => side * Math.log(roundRatio))),
          ticks: {callback: value => changeText(+Math.exp(Number(value)).toPrecision(6))},
          grid: {color: ({tick}) => tick?.value === 0 ? theme.ink : theme.rule},
        },
        y: {display: false},
      },
    },
    plugins: [labels],
  };
}

/** @param {Comparison} comparison */
function showComparison({bars}) {
  const parent = addElement(elementWithId('charts'), 'div', 'changes');
  if (bars.some(bar => bar.low !== bar.high)) {
    addElement(parent, 'p', 'faint', 'Each mark is a change, and the bar around it is its 99% interval. ' +
      'A bar that crosses 0 may be noise, and one that reaches the edge goes on beyond it.');
  }
  new LiveChart(parent, 40 * bars.length + 36, () => changesConfig(bars))
    .describe('The change of each figure. The table below has the figures.');
}
