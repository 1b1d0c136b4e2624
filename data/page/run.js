// A run's data, its values as text, and which part of it the reader is looking at.

/**
 * What src/views/page/run_charts.cpp writes. Time is divided into steps, and step n lasts from
 * edges[n] to edges[n + 1] seconds. Numbers in `series`, `parts` and `targets` are indices.
 * @typedef {object} Run
 * @property {'run'} kind
 * @property {number[]} edges
 * @property {{title: string, isOpen: boolean, lanes: Lane[]}[]} groups
 * @property {Target[]} targets one for each finding
 * @property {Series[]} series
 *
 * @typedef {{name: string, series: number[], parts: number[]}} Lane
 * @typedef {{start: ?number, seconds: ?number, series: number[]}} Target
 *
 * @typedef {object} Series
 * @property {string} name
 * @property {string} unit
 * @property {string} path empty for what is no path
 * @property {boolean} isPart
 * @property {boolean} isSingle
 * @property {?number} socket
 * @property {?number} gpu
 * @property {boolean} isEstimate
 * @property {boolean} includesHeaders
 * @property {boolean} areHeadersEstimated
 * @property {number} scale by which peaks, means and limits are to be multiplied
 * @property {string} states a letter for each step; a capital if part of the step has no value
 * @property {(?number)[]} peaks
 * @property {(?number)[]} means empty if each step is one interval
 * @property {(?number)[]} percents of the limit, at the peak; empty without a limit
 * @property {[number, ?number][]} limits each with the step from which it holds
 *
 * @typedef {'ok' | 'high' | 'down' | 'empty' | 'unknown'} State
 */

/** @type {Record<string, State>} */
const STATE_BY_LETTER = {o: 'ok', h: 'high', d: 'down', l: 'down', e: 'empty', u: 'unknown'};

/** @param {Series} series @param {number} step */
function stateAt(series, step) {
  return STATE_BY_LETTER[series.states[step].toLowerCase()];
}

/** @param {Series} series @param {number} step */
function hasGapAt(series, step) {
  return series.states[step] < 'a';
}

/** @param {Series} series @param {?number | undefined} stored */
function scaled(series, stored) {
  return typeof stored === 'number' ? stored * series.scale : null;
}

/** @param {Series} series @param {number} step */
function peakAt(series, step) {
  return scaled(series, series.peaks[step]);
}

/** @param {Series} series @param {number} step */
function meanAt(series, step) {
  return scaled(series, series.means[step] ?? series.peaks[step]);
}

/** @param {Series} series @param {number} step */
function limitAt(series, step) {
  const next = firstWhere(series.limits.length, at => series.limits[at][0] > step);
  return scaled(series, series.limits[next - 1]?.[1]);
}

/** How much a step deserves to be seen before another. @param {Series} series @param {number} step */
function gravityAt(series, step) {
  if (stateAt(series, step) === 'down') return Number.MAX_VALUE;
  return series.percents[step] ?? series.peaks[step] ?? -Number.MAX_VALUE;
}

/** @param {Series[]} all @param {number} step */
function highestGravityAt(all, step) {
  return all.reduce((most, series) => Math.max(most, gravityAt(series, step)), -Infinity);
}

/** A binary search; `count` if it holds for none. @param {number} count @param {(at: number) => boolean} holds */
function firstWhere(count, holds) {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** @param {Series} series @param {number} step */
function stateText(series, step) {
  const empty = series.path === 'DRAM' ? 'no DIMM' : 'unused';
  const down = series.states[step].toLowerCase() === 'l' ? 'GPU LOST' : 'DOWN';
  return {ok: '', high: 'at its limit', down, empty, unknown: 'not measured'}[stateAt(series, step)];
}

/** "41 GB/s of 68.2 GB/s, 60%" @param {Series} series @param {number} step */
function valueText(series, step) {
  const state = stateText(series, step);
  const [mean, peak, limit] = [meanAt(series, step), peakAt(series, step), limitAt(series, step)];
  if (mean === null || peak === null) return state;
  const text = (/** @type {number} */ value) => quantityText(value, series.unit);
  const rate = (series.isEstimate ? '~' : '') + text(peak) + (limit === null ? '' : ` of ${text(limit)}`);
  return [
    peak === mean ? rate : `mean ${text(mean)}, peak ${rate}`,
    limit === null ? '' : percentText(series, step) + (series.includesHeaders ? ' with headers' : ''),
    hasGapAt(series, step) ? 'partly not measured' : '',
    state,
  ].filter(part => part).join(', ');
}

/** @param {Series} series @param {number} step */
function percentText(series, step) {
  if (series.percents[step] === 0 && series.peaks[step] !== 0) return '<1%';
  return `${series.isEstimate || series.areHeadersEstimated ? '~' : ''}${series.percents[step]}%`;
}

/** How full each of these parts is, from 0 to 1: of its limit, or else of the busiest part's peak.
 * @param {Series[]} parts @returns {(part: Series, step: number) => number} */
function loadAmong(parts) {
  const highest = Math.max(...parts.map(part => Math.max(...part.peaks.map(peak => peak ?? 0)) * part.scale));
  return (part, step) => Math.min(1, (part.percents[step] ?? 100 * (peakAt(part, step) ?? 0) / (highest || 1)) / 100);
}

/** "62.5 s", or "8:00:05" in a long run. @param {number} seconds @param {number} runSeconds */
function timeText(seconds, runSeconds) {
  if (runSeconds <= 600) return `${+seconds.toFixed(3)} s`;
  const milliseconds = Math.round(seconds * 1000);
  const minutesAndSeconds = new Date(milliseconds).toISOString().slice(13, -1).replace('.000', '');
  return Math.floor(milliseconds / 3600e3) + minutesAndSeconds;
}

// The stretch of time that the charts show, and the step under the cursor.
class View {
  /** @param {Run} run */
  constructor(run) {
    this.edges = run.edges;
    this.lastStep = run.edges.length - 2;
    this.runStart = this.start = run.edges[0];
    this.runEnd = this.end = run.edges[this.lastStep + 1];
    this.step = 0;
    /** @type {(() => void)[]} */
    this.onRange = [];
    /** @type {(() => void)[]} */
    this.onCursor = [];
  }

  get seconds() {
    return this.end - this.start;
  }

  get cursorSeconds() {
    return (Math.max(this.edges[this.step], this.start) + Math.min(this.edges[this.step + 1], this.end)) / 2;
  }

  /** From 0 at the charts' left to 1 at their right. @param {number} seconds */
  fractionOf(seconds) {
    return (seconds - this.start) / this.seconds;
  }

  /** @param {number} seconds */
  stepAt(seconds) {
    return firstWhere(this.lastStep, step => this.edges[step + 1] > seconds);
  }

  /** The steps that overlap a stretch of time. */
  stepsIn(start = this.start, end = this.end) {
    const first = this.stepAt(start);
    const last = Math.max(first, firstWhere(this.lastStep, step => this.edges[step + 1] >= end - 1e-6));
    return Array.from({length: last - first + 1}, (_, offset) => first + offset);
  }

  /** The first of these steps in which one of the series is highest. @param {Series[]} all @param {number[]} steps */
  gravestStep(all, steps = this.stepsIn()) {
    const gravities = steps.map(step => highestGravityAt(all, step));
    return steps[gravities.indexOf(Math.max(...gravities))];
  }

  /** @param {number} seconds */
  timeText(seconds) {
    return timeText(seconds, this.runEnd);
  }

  get momentText() {
    return `${this.timeText(this.edges[this.step])} to ${this.timeText(this.edges[this.step + 1])}`;
  }

  /** The charts follow the cursor. @param {number} step */
  moveCursor(step) {
    this.step = Math.min(this.lastStep, Math.max(0, step));
    const [from, to] = [this.edges[this.step], this.edges[this.step + 1]];
    if (to <= this.start || from >= this.end) this.show((from + to - this.seconds) / 2, this.seconds);
    else this.onCursor.forEach(call => call());
  }

  /** The cursor follows the charts. @param {number} start @param {number} seconds */
  show(start, seconds) {
    const whole = this.runEnd - this.runStart;
    const length = Math.min(whole, Math.max(seconds, 0.005));
    this.start = Math.max(this.runStart, Math.min(start, this.runEnd - length));
    this.end = this.start + length;
    const steps = this.stepsIn();
    this.step = Math.min(steps[steps.length - 1], Math.max(steps[0], this.step));
    [...this.onRange, ...this.onCursor].forEach(call => call());
  }

  /** Around the cursor. @param {number} factor under 1 to zoom in */
  zoom(factor) {
    this.show(this.cursorSeconds - this.seconds * factor / 2, this.seconds * factor);
  }

  /** @param {number} widths */
  pan(widths) {
    this.show(this.start + widths * this.seconds, this.seconds);
  }

  showAll() {
    this.show(this.runStart, Infinity);
  }
}
