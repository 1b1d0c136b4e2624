// A run's page: a chart for each row under one time axis and one cursor, and the ways to move them.

const LANE_PIXELS = 62;
const LEAST_DRAG_PIXELS = 6;
const TIMELINE_HELP = 'Point at a chart to read every chart at that moment, and drag to zoom. ' +
  'With a chart in focus, ← and → move the cursor, P goes to the peak, + and − zoom, 0 shows the whole run, ' +
  'and ↑ and ↓ choose a channel or link in a heat map. A dashed line is the limit.';
const MERGED_STEPS_HELP = ' Intervals that are alike share a step. Lines are means; pale lines, ' +
  'heat maps and percentages are peaks.';

class Timeline {
  /** @param {Run} run @param {Element} parent */
  constructor(run, parent) {
    this.run = run;
    this.view = new View(run);
    /** Of each series that has a chart: shows it, and returns its lane. @type {Map<Series, () => HTMLElement>} */
    this.openers = new Map();
    /** The time of the finding that is shown. @type {?[number, number]} */
    this.band = null;

    const layout = addElement(parent, 'div', 'run');
    const picture = new MachinePicture(run, this.view, series => this.reveal([series]));
    picture.addTo(layout);
    this.root = addElement(layout, 'section', 'timeline');
    const hasMergedSteps = run.series.some(series => series.means.length > 0);
    addElement(this.root, 'p', 'help', TIMELINE_HELP + (hasMergedSteps ? MERGED_STEPS_HELP : ''));
    this.shownFinding = this.addToolbar();
    for (const {title, isOpen, lanes} of run.groups) {
      const group = addElement(this.root, 'details');
      group.open = isOpen;
      addElement(group, 'summary', '', title);
      lanes.forEach(lane => this.addLane(group, lane));
    }
    run.targets.forEach((target, at) => this.linkFinding(elementWithId(`finding-${at}`), target));

    this.view.onRange.push(LiveChart.redrawAll, () => this.drawBand(this.band));
    this.view.onCursor.push(() => this.root.style.setProperty(
      '--cursor-left', `${100 * this.view.fractionOf(this.view.cursorSeconds)}%`));
    const limited = picture.paths.filter(series => series.percents.length > 0 && !series.isPart);
    this.view.moveCursor(limited.length > 0 ? this.view.gravestStep(limited) : 0);
  }

  /** Returns the line that names the finding that is shown. */
  addToolbar() {
    const {view} = this;
    const toolbar = addElement(this.root, 'div', 'toolbar');
    const controls = addElement(toolbar, 'div', 'controls');
    /** @type {[string, string, () => void][]} */
    const buttons = [
      ['+', 'Zoom in', () => view.zoom(0.5)], ['−', 'Zoom out', () => view.zoom(2)],
      ['◀', 'Earlier', () => view.pan(-0.5)], ['▶', 'Later', () => view.pan(0.5)],
      ['Whole run', 'Whole run', () => this.showAll()],
    ];
    for (const [text, name, act] of buttons) {
      const button = addElement(controls, 'button', '', text);
      button.title = button.ariaLabel = name;
      button.addEventListener('click', act);
    }
    const moment = addElement(controls, 'span', 'moment');
    view.onCursor.push(() => { moment.textContent = view.momentText; });
    const shownFinding = addElement(toolbar, 'p', 'shown-finding');
    const axis = new LiveChart(toolbar, 20, width => timeAxisConfig(view, width));
    const describe = () => axis.describe(`Showing ${view.timeText(view.start)} to ${view.timeText(view.end)}`);
    view.onRange.push(describe);
    describe();
    return shownFinding;
  }

  /** @param {Element} parent @param {Lane} lane */
  addLane(parent, {name, series, parts}) {
    const totals = series.map(at => this.run.series[at]);
    if (totals.length > 0) {
      const {element} = this.addRow(parent, () => name, () => totals, LANE_PIXELS,
        width => linesConfig(this.view, () => totals, width));
      totals.forEach(total => this.openers.set(total, () => element));
    }
    // The only part of a plain counter's total is that total again.
    const own = parts.map(at => this.run.series[at]);
    if (own.length > 1 || own[0]?.path) this.addParts(addElement(parent, 'div', 'parts'), own);
  }

  /** A heat map, and under it the lines of the part that was chosen.
   * @param {Element} parent @param {Series[]} parts */
  addParts(parent, parts) {
    let pointed = parts.find(part => /[dl]/i.test(part.states)) ?? parts[0];
    let chosen = pointed;
    const rowPixels = heatRowPixels(parts);
    const map = this.addRow(parent, () => pointed.name, () => [pointed], parts.length * rowPixels + 1,
      width => heatMapConfig(this.view, parts, width));
    const kind = {'DRAM': 'channel', '': 'part'}[parts[0].path] ?? 'link';
    addElement(map.plot, 'div', 'row-count', `${parts.length} ${kind}${parts.length > 1 ? 's' : ''}`);
    const marker = addElement(map.plot, 'div', 'row-marker', '▸');
    const lines = this.addRow(parent, () => chosen.name, () => [chosen], LANE_PIXELS,
      width => linesConfig(this.view, () => [chosen], width));
    lines.element.hidden = true;

    const pointAt = (/** @type {number} */ row) => {
      pointed = parts[Math.min(parts.length - 1, Math.max(0, row))];
      marker.style.top = `${(parts.indexOf(pointed) + 0.5) * rowPixels}px`;
      map.refresh();
    };
    const choose = (/** @type {number} */ row) => {
      pointAt(row);
      chosen = pointed;
      lines.element.hidden = false;
      lines.chart.redraw();
      lines.refresh();
      return map.element;
    };
    const rowOf = (/** @type {MouseEvent} */ event) =>
      Math.floor((event.clientY - map.plot.getBoundingClientRect().top) / rowPixels);
    pointAt(parts.indexOf(pointed));
    map.plot.addEventListener('pointermove', event => pointAt(rowOf(event)), {capture: true});
    map.plot.addEventListener('click', event => choose(rowOf(event)));
    map.plot.addEventListener('keydown', event => {
      const move = {ArrowUp: -1, ArrowDown: 1, Enter: 0}[event.key];
      if (move === undefined) return;
      event.preventDefault();
      choose(parts.indexOf(pointed) + move);
    });
    parts.forEach((part, row) => this.openers.set(part, () => choose(row)));
  }

  /**
   * A name, the values at the cursor, and a chart.
   * @param {Element} parent
   * @param {() => string} nameNow
   * @param {() => Series[]} seriesNow
   * @param {number} heightPixels
   * @param {(widthPixels: number) => ChartConfig} configure
   */
  addRow(parent, nameNow, seriesNow, heightPixels, configure) {
    const {view} = this;
    const element = addElement(parent, 'div', 'lane');
    const head = addElement(element, 'div', 'lane-head');
    const name = addElement(head, 'b');
    const readout = addElement(head, 'span', 'readout');
    const plot = Object.assign(addElement(element, 'div', 'plot'),
      {tabIndex: 0, role: 'slider', ariaValueMin: '0', ariaValueMax: String(view.lastStep)});
    const chart = new LiveChart(plot, heightPixels, configure);
    addElement(plot, 'div', 'overlay');
    const refresh = () => {
      const all = seriesNow();
      name.textContent = plot.ariaLabel = nameNow();
      readout.replaceChildren();
      const texts = all.map((series, at) => {
        const text = `${series.name.slice(nameNow().length)} ${valueText(series, view.step)}`.trim();
        addElement(readout, 'span', all.length > 1 ? `of-${at}` : '', text);
        return text;
      });
      plot.ariaValueNow = String(view.step);
      plot.ariaValueText = `${view.momentText}: ${texts.join('; ')}`;
    };
    view.onCursor.push(refresh);
    // The head never shrinks again, or the chart would jump under the pointer as the text wraps.
    new ResizeObserver(() => { head.style.minHeight = `${head.offsetHeight}px`; }).observe(head);
    this.followPointer(plot, seriesNow);
    this.followKeys(plot, seriesNow);
    return {element, plot, chart, refresh};
  }

  /** @param {HTMLElement} plot @param {() => Series[]} seriesNow */
  followPointer(plot, seriesNow) {
    const {view} = this;
    const secondsAt = (/** @type {number} */ clientX) => {
      const {left, width} = plot.getBoundingClientRect();
      const fraction = (clientX - left - AXIS_PIXELS) / (width - AXIS_PIXELS);
      return view.start + Math.min(1, Math.max(0, fraction)) * view.seconds;
    };
    /** @type {?number} */
    let dragStartX = null;
    /** @returns {?[number, number]} */
    const dragged = (/** @type {number} */ clientX) =>
      dragStartX === null || Math.abs(clientX - dragStartX) < LEAST_DRAG_PIXELS
        ? null : [secondsAt(Math.min(dragStartX, clientX)), secondsAt(Math.max(dragStartX, clientX))];
    // Of the steps under the pointer, the highest: a peak may be far narrower than a pixel.
    const point = (/** @type {PointerEvent} */ {clientX}) => view.moveCursor(
      view.gravestStep(seriesNow(), view.stepsIn(secondsAt(clientX - 1.5), secondsAt(clientX + 1.5))));

    plot.addEventListener('pointerdown', event => {
      point(event);
      // A finger's drag moves the cursor instead.
      if (event.pointerType !== 'mouse' || event.button !== 0) return;
      dragStartX = event.clientX;
      plot.setPointerCapture(event.pointerId);
    });
    plot.addEventListener('pointermove', event => {
      point(event);
      if (dragStartX !== null) this.drawBand(dragged(event.clientX) ?? this.band);
    });
    plot.addEventListener('pointerup', event => {
      const range = dragged(event.clientX);
      dragStartX = null;
      if (range && range[1] > range[0]) view.show(range[0], range[1] - range[0]);
    });
    plot.addEventListener('dblclick', () => this.showAll());
  }

  /** @param {HTMLElement} plot @param {() => Series[]} seriesNow */
  followKeys(plot, seriesNow) {
    const {view} = this;
    plot.addEventListener('keydown', event => {
      const stride = event.shiftKey ? 10 : 1;
      const act = {
        'ArrowLeft': () => view.moveCursor(view.step - stride),
        'ArrowRight': () => view.moveCursor(view.step + stride),
        'Home': () => view.moveCursor(0),
        'End': () => view.moveCursor(view.lastStep),
        'p': () => view.moveCursor(view.gravestStep(seriesNow())),
        '+': () => view.zoom(0.5),
        '=': () => view.zoom(0.5),
        '-': () => view.zoom(2),
        '0': () => this.showAll(),
      }[event.key === 'P' ? 'p' : event.key];
      if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      act();
    });
  }

  /** @param {?[number, number]} band */
  drawBand(band) {
    const [from, to] = (band ?? [0, 0]).map(seconds => Math.min(1, Math.max(0, this.view.fractionOf(seconds))));
    this.root.style.setProperty('--band-left', `${100 * from}%`);
    this.root.style.setProperty('--band-width', `${100 * (to - from)}%`);
  }

  showAll() {
    this.band = null;
    this.shownFinding.textContent = '';
    this.view.showAll();
  }

  /** Marks the charts of these series, and scrolls to the first. @param {Series[]} all */
  reveal(all) {
    this.root.querySelectorAll('.is-picked').forEach(lane => lane.classList.remove('is-picked'));
    // The first is opened last, so that it is the one that a heat map has chosen.
    const lanes = [...all].reverse().flatMap(series => this.openers.get(series)?.() ?? []);
    for (const lane of lanes) {
      lane.classList.add('is-picked');
      lane.closest('details')?.setAttribute('open', '');
    }
    const first = lanes.at(-1);
    if (!first) this.root.scrollIntoView();
    first?.scrollIntoView({block: 'center'});
    /** @type {?HTMLElement | undefined} */ (first?.querySelector('.plot'))?.focus({preventScroll: true});
  }

  /** @param {HTMLElement} finding @param {Target} target */
  linkFinding(finding, {start, seconds, series}) {
    if (start === null && series.length === 0) return;
    const {view} = this;
    const all = series.map(at => this.run.series[at]);
    const [heading, evidence] = finding.children;
    const text = `${heading.lastElementChild?.textContent}: ${evidence.textContent}`;
    finding.classList.add('has-target');
    addElement(heading, 'button', '', start === null ? 'Show its chart' : `Show at ${view.timeText(start)}`);
    finding.addEventListener('click', event => {
      // The reader is selecting text to copy.
      if (getSelection()?.toString() && !(event.target instanceof HTMLButtonElement)) return;
      this.showAll();
      this.shownFinding.textContent = text;
      if (start !== null && seconds !== null) {
        this.band = [start, start + seconds];
        view.show(start - seconds / 2, 2 * seconds);
        const steps = view.stepsIn(start + 1e-5, start + seconds - 1e-5);
        view.moveCursor(all.length > 0 ? view.gravestStep(all, steps) : steps[0]);
      }
      this.reveal(all);
    });
  }
}
