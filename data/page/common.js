// What every page's script uses. The build joins the files of this folder into one script.
// Text reaches the document only through textContent and attributes, and so stays text.
'use strict';

/** @typedef {import('chart.js').ChartConfiguration} ChartConfig */
/** @typedef {import('chart.js').Chart} ChartObject */
/** @typedef {import('chart.js').Plugin} ChartPlugin */

/** @type {typeof import('chart.js').Chart} */
const ChartJs = Reflect.get(globalThis, 'Chart');

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 */
function addElement(parent, tag, className = '', text = '') {
  const element = parent.appendChild(document.createElement(tag));
  if (className) element.className = className;
  element.textContent = text;
  return element;
}

/** @param {string} id */
function elementWithId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no ${id}`);
  return element;
}

/** @param {number} value @param {string} unit */
function quantityText(value, unit, digits = 4) {
  if (unit === 'fraction') return `${+(100 * value).toPrecision(3)}%`;
  const takesPrefix = unit !== 'ns' && unit !== 'CPUs';
  const rounded = +value.toPrecision(digits);
  const power = takesPrefix ? Math.min(4, Math.max(0, Math.floor(Math.log10(Math.abs(rounded)) / 3))) : 0;
  const number = +(rounded / 1000 ** power).toPrecision(digits);
  const prefix = ['', 'k', 'M', 'G', 'T'][power];
  if (unit === 'bytes/s') return `${number} ${prefix}B/s`;
  if (unit === 'count/s') return `${number}${prefix}/s`;
  return unit === 'value' ? number + prefix : `${number}${prefix} ${unit}`;
}

function readTheme() {
  const style = getComputedStyle(document.documentElement);
  const colour = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`).trim();
  const heat = colour('heat');
  ChartJs.defaults.color = colour('faint');
  ChartJs.defaults.borderColor = colour('rule');
  ChartJs.defaults.font.family = 'system-ui, sans-serif';
  return {
    back: colour('back'), ink: colour('ink'), faint: colour('faint'), rule: colour('rule'),
    first: colour('link'), second: colour('second'), good: colour('good'), error: colour('error'),
    atLimit: colour('at-limit'), heat: (/** @type {number} */ alpha) => `rgba(${heat}, ${alpha})`,
  };
}

let theme = readTheme();

// One Chart.js chart, which is configured anew whenever it is stale.
class LiveChart {
  /** @type {LiveChart[]} */
  static all = [];
  /** @type {Set<LiveChart>} */
  static stale = new Set();

  /**
   * @param {Element} parent
   * @param {number} heightPixels
   * @param {(widthPixels: number) => ChartConfig} configure
   */
  constructor(parent, heightPixels, configure) {
    this.box = addElement(parent, 'div', 'chart');
    this.box.style.height = `${heightPixels}px`;
    this.canvas = addElement(this.box, 'canvas');
    this.configure = configure;
    /** @type {ChartObject | undefined} */
    this.chart = undefined;
    LiveChart.all.push(this);
    this.redraw();
  }

  redraw() {
    if (LiveChart.stale.size === 0) setTimeout(LiveChart.drawSome);
    LiveChart.stale.add(this);
    document.body.ariaBusy = 'true';
  }

  /** For readers who cannot see it. @param {string} text */
  describe(text) {
    this.canvas.role = 'img';
    this.canvas.ariaLabel = text;
  }

  draw() {
    const config = this.configure(this.box.clientWidth);
    config.options = {animation: false, maintainAspectRatio: false, ...config.options};
    if (!this.chart) {
      this.chart = new ChartJs(this.canvas, config);
      return;
    }
    this.chart.data = config.data;
    this.chart.options = config.options;
    this.chart.update();
  }

  static redrawAll() {
    LiveChart.all.forEach(chart => chart.redraw());
  }

  // In short turns, and those on the screen first, so that the page always answers.
  static drawSome() {
    const deadline = performance.now() + 40;
    const distance = (/** @type {LiveChart} */ chart) => chart.box.checkVisibility?.() === false
      ? Infinity : Math.abs(chart.box.getBoundingClientRect().top - innerHeight / 2);
    const queue = [...LiveChart.stale].map(chart => ({chart, away: distance(chart)}));
    for (const {chart} of queue.sort((left, right) => left.away - right.away)) {
      LiveChart.stale.delete(chart);
      chart.draw();
      if (performance.now() > deadline) break;
    }
    if (LiveChart.stale.size > 0) setTimeout(LiveChart.drawSome);
    else document.body.ariaBusy = 'false';
  }
}

matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => {
  theme = readTheme();
  LiveChart.redrawAll();
});
matchMedia('(max-width: 600px)').addEventListener('change', LiveChart.redrawAll);

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {{x: number, y: number, align: CanvasTextAlign, colour: string, isBold?: boolean}} how
 */
function drawText(pen, text, {x, y, align, colour, isBold}) {
  pen.save();
  pen.font = `${isBold ? 'bold ' : ''}12px system-ui, sans-serif`;
  pen.textAlign = align;
  pen.textBaseline = 'middle';
  pen.lineWidth = 3;
  pen.lineJoin = 'round';
  pen.strokeStyle = theme.back;
  pen.strokeText(text, x, y);
  pen.fillStyle = colour;
  pen.fillText(text, x, y);
  pen.restore();
}

/** Puts an axis's ticks at these values. @param {number[]} values */
function ticksAt(values) {
  return (/** @type {import('chart.js').Scale} */ axis) => {
    axis.ticks = values.map(value => ({value}));
  };
}
