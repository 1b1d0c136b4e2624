// The picture of the machine: sockets with their channels, then PCIe and the GPUs. Each path shows
// its share of its limit at the cursor.

const MOST_CORE_FIGURES = 6;

/** "61%", "▲ 92%" or a state. @param {Series} series @param {number} step */
function shortValueText(series, step) {
  const state = stateAt(series, step);
  const peak = peakAt(series, step);
  if (state === 'down') return `✕ ${stateText(series, step)}`;
  if (peak === null) return stateText(series, step);
  if (typeof series.percents[step] !== 'number') {
    return (series.isEstimate ? '~' : '') + quantityText(peak, series.unit, 3);
  }
  return (state === 'high' ? '▲ ' : '') + percentText(series, step);
}

/** @param {Series[]} all @param {'socket' | 'gpu'} key */
function numbersOf(all, key) {
  return [...new Set(all.flatMap(series => series[key] ?? []))].sort((left, right) => left - right);
}

class MachinePicture {
  /** @param {Run} run @param {View} view @param {(series: Series) => void} reveal */
  constructor(run, view, reveal) {
    this.view = view;
    this.reveal = reveal;
    this.paths = run.series.filter(series => series.path);
    this.cores = run.series.filter(series => series.isSingle).slice(0, MOST_CORE_FIGURES);
    this.charted = new Set(run.groups.flatMap(group => group.lanes)
      .flatMap(lane => [...lane.series, ...lane.parts]).map(at => run.series[at]));
  }

  /** Nothing, if no path was measured. @param {Element} parent */
  addTo(parent) {
    if (!this.paths.some(series => this.charted.has(series))) return;
    const picture = addElement(parent, 'section', 'machine');
    const heading = addElement(picture, 'h2');
    this.view.onCursor.push(() => { heading.textContent = `The machine at ${this.view.momentText}`; });
    const ofSockets = this.paths.filter(series => series.gpu === null);
    const others = addElement(picture, 'div', 'others');
    this.addPaths(others, ofSockets.filter(series => series.socket === null),
      series => series.path === 'DRAM' ? 'All DRAM' : series.name);
    const sockets = addElement(picture, 'div', 'sockets');
    for (const socket of numbersOf(ofSockets, 'socket')) {
      this.addSocket(sockets, socket, ofSockets.filter(series => series.socket === socket));
    }
    this.addGpus(picture);
    this.addCores(picture);
    const legend = addElement(picture, 'div', 'legend');
    addElement(legend, 'span', '',
      'Deeper blue is nearer the limit. Squares are channels and links; one without a known limit is compared with the busiest.');
    for (const [look, text] of [['high', '▲ at its limit'], ['down', 'down'], ['empty', 'unused'], ['unknown', 'not measured']]) {
      const entry = addElement(legend, 'span');
      addElement(entry, 'span', 'swatch').dataset.look = look;
      entry.append(text);
    }
  }

  /** One shape for the busiest of `all`, such as a link's two directions.
   * @param {Element} parent @param {Series[]} all @param {'path' | 'cell'} kind @param {string} label
   * @param {(series: Series, step: number) => number} loadAt */
  addShape(parent, all, kind, label = '', loadAt = (series, step) => (series.percents[step] ?? 0) / 100) {
    const isCharted = this.charted.has(all[0]);
    const shape = addElement(parent, isCharted ? 'button' : 'span', kind);
    // The keyboard reaches channels and links in their heat map, with fewer stops.
    if (kind === 'cell') shape.tabIndex = -1;
    if (isCharted) shape.addEventListener('click', () => this.reveal(all[0]));
    this.view.onCursor.push(() => {
      const {step} = this.view;
      const series = all.reduce((most, one) => gravityAt(one, step) > gravityAt(most, step) ? one : most);
      shape.dataset.look = stateAt(series, step);
      shape.style.setProperty('--load', String(Math.min(1, loadAt(series, step))));
      shape.title = shape.ariaLabel = `${series.name}: ${valueText(series, step)}`;
      if (kind === 'path') shape.textContent = `${label} ${shortValueText(series, step)}`.trim();
    });
  }

  /** @param {Element} parent @param {Series[]} parts */
  addCells(parent, parts) {
    if (parts.length === 0) return;
    const cells = addElement(parent, 'div', 'cells');
    const loadAt = loadAmong(parts);
    for (const part of parts) this.addShape(cells, [part], 'cell', '', loadAt);
  }

  /** Each total, and after the last of its kind of path, the parts.
   * @param {Element} parent @param {Series[]} all @param {(series: Series) => string} labelOf */
  addPaths(parent, all, labelOf) {
    for (const path of new Set(all.map(series => series.path))) {
      const own = all.filter(series => series.path === path);
      for (const total of own.filter(series => !series.isPart)) this.addShape(parent, [total], 'path', labelOf(total));
      this.addCells(parent, own.filter(series => series.isPart));
    }
  }

  /** @param {Element} parent @param {number} socket @param {Series[]} own */
  addSocket(parent, socket, own) {
    const column = addElement(parent, 'div', 'socket');
    const dram = own.filter(series => series.path === 'DRAM');
    this.addCells(column, dram.filter(series => series.isPart));
    this.addPaths(column, dram.filter(series => !series.isPart), () => 'DRAM');
    if (dram.length > 0) addElement(column, 'div', 'wire');
    const chip = addElement(column, 'div', 'chip');
    addElement(chip, 'b', '', `Socket ${socket}`);
    this.addPaths(chip, own.filter(series => series.path !== 'DRAM'), series => series.path);
    if (numbersOf(this.paths, 'gpu').length > 0) addElement(column, 'div', 'wire').style.flexGrow = '1';
  }

  // A recording does not say which socket a GPU is attached to, so all hang from one bus.
  /** @param {Element} parent */
  addGpus(parent) {
    const numbers = numbersOf(this.paths, 'gpu');
    if (numbers.length === 0) return;
    const hasNvlink = this.paths.some(series => series.path === 'NVLink');
    const bus = addElement(parent, 'div', 'bus');
    addElement(bus, 'span', '', 'PCIe');
    if (hasNvlink) addElement(bus, 'span', '', 'NVLink');
    const gpus = addElement(parent, 'div', hasNvlink ? 'gpus has-nvlink' : 'gpus');
    for (const gpu of numbers) {
      const of = (/** @type {string} */ path) => this.paths.filter(series => series.gpu === gpu && series.path === path);
      this.addGpu(addElement(gpus, 'div', 'gpu'), gpu, of);
    }
  }

  /** @param {Element} row @param {number} gpu @param {(path: string) => Series[]} of */
  addGpu(row, gpu, of) {
    addElement(row, 'div', 'wire');
    const toHost = [...of('PCIe'), ...of('C2C')];
    this.addPaths(addElement(row, 'div', toHost.length > 0 ? '' : 'wire'), toHost, series => series.path === 'C2C' ? 'C2C' : '');
    addElement(row, 'div', 'wire');
    const chip = addElement(row, 'div', 'chip');
    addElement(chip, 'b', '', `GPU ${gpu}`);
    this.addPaths(chip, of('GPU memory'), () => 'memory');
    const directions = of('NVLink').filter(series => !series.isPart);
    if (directions.length === 0) return;
    addElement(row, 'div', 'wire');
    const links = addElement(row, 'div');
    this.addShape(links, directions, 'path');
    this.addCells(links, of('NVLink').filter(series => series.isPart));
    addElement(row, 'div', 'wire');
  }

  /** @param {Element} parent */
  addCores(parent) {
    const list = addElement(parent, 'dl', 'cores');
    for (const series of this.cores) {
      addElement(list, 'dt', 'faint', series.name);
      const value = addElement(list, 'dd');
      this.view.onCursor.push(() => { value.textContent = valueText(series, this.view.step); });
    }
  }
}
