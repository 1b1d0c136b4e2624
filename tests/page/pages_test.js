// The HTML pages, with real clicks and keys. The figures expected of the training job follow from
// its script in tests/programs/training_example.cpp.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const {after, before, test} = require('node:test');
const {PHONE, drawn, results, screenshot, shell, startBrowser, withPage} = require('./browser.js');

const MARKUP = '</script><h4>x</h4><!--';
let browser;

before(async () => {
  shell(`
    bytelane report $examples/emulated_training.bytelane --html training.html
    bytelane report $examples/emulated_training.bytelane --start 62 --html late.html
    bytelane report $examples/emulated.bytelane --html bridged.html
    bytelane survey --html survey.html
    bytelane diff --run 'sleep 0.01' 'sleep 0.1 # ${MARKUP}' -r 5 --html diff.html
    g++ -O2 -g $examples/where/sparse_lines.cpp -o sparse_lines
    bytelane where --html where.html -- ./sparse_lines`);
  browser = await startBrowser();
});
after(() => browser?.close());

const pageTest = (name, file, use, options = {}) => test(name, () => withPage(browser, file, options, use));
const plotOf = (page, group, name) => page.locator('details', {has: page.locator(`summary:text-is("${group}")`)})
  .getByRole('slider', {name, exact: true}).first();
const readingOf = (page, group, name) => plotOf(page, group, name).getAttribute('aria-valuetext');
const shownRange = page => page.locator('.toolbar canvas').getAttribute('aria-label');
const focusedReading = page => page.locator(':focus').evaluate(plot => `${plot.ariaLabel} ${plot.ariaValueText}`);

/** Where a fraction of the shown time lies on the screen. */
async function pointIn(plot, fraction) {
  await plot.evaluate(element => element.scrollIntoView({block: 'center'}));
  const {x, y, width, height} = await plot.locator('.overlay').boundingBox();
  return [x + fraction * width, y + height / 2];
}

pageTest('a click on a finding goes to its moment and its link', 'training.html', async page => {
  await page.locator('.finding.error', {hasText: 'GPU 2 links 10-17'}).click({position: {x: 200, y: 35}});
  assert.equal(await shownRange(page), 'Showing 29 s to 79 s');
  assert.equal(await focusedReading(page), 'GPU 2 link 10 54 s to 55 s: DOWN');
  assert.ok(await page.locator(':focus').evaluate(plot => {
    const {top, bottom} = plot.getBoundingClientRect();
    return top > 0 && bottom < innerHeight;
  }));
  assert.equal(await page.locator('.machine .cell[data-look=down]').count(), 8);
  await screenshot(page, 'finding', false);
  await page.getByRole('button', {name: 'Whole run'}).click();
  assert.equal(await shownRange(page), 'Showing 0 s to 79 s');
});

pageTest('pointing at NVLink reads DRAM, the cores and the machine at that moment', 'training.html', async page => {
  await page.mouse.move(...await pointIn(plotOf(page, 'NVLink', 'GPU 0'), 18.5 / 79));
  assert.match(await readingOf(page, 'NVLink', 'GPU 0'), /^18 s to 19 s: TX 288 GB\/s of 450 GB\/s, 75% with headers/);
  assert.match(await readingOf(page, 'DRAM', 'socket 0'), /^18 s to 19 s: [89]\.\d+ GB\/s of 307.2 GB\/s, 3%/);
  const machine = await page.locator('.machine').innerText();
  assert.match(machine, /The machine at 18 s to 19 s[^]*DRAM 3%[^]*75%[^]*ipc\s+1.6/);
  await page.mouse.move(...await pointIn(plotOf(page, 'NVLink', 'GPU 0'), 8.5 / 79));
  assert.match(await page.locator('.machine').innerText(), /DRAM ▲ 8\d%[^]*ipc\s+0.3/);
});

pageTest('a drag zooms', 'training.html', async page => {
  const plot = plotOf(page, 'DRAM', 'socket 0');
  await page.mouse.move(...await pointIn(plot, 0.1));
  await page.mouse.down();
  await page.mouse.move(...await pointIn(plot, 0.3), {steps: 4});
  await page.mouse.up();
  assert.match(await shownRange(page), /^Showing [78]\.\d+ s to 23\.\d+ s$/);
});

pageTest('each GPU has its own chart, with the limit of each moment', 'training.html', async page => {
  await page.mouse.move(...await pointIn(plotOf(page, 'NVLink', 'GPU 2'), 18.5 / 79));
  assert.match(await readingOf(page, 'NVLink', 'GPU 2'), /TX 288 GB\/s of 450 GB\/s, 75%/);
  await page.mouse.move(...await pointIn(plotOf(page, 'NVLink', 'GPU 2'), 59.5 / 79));
  assert.match(await readingOf(page, 'NVLink', 'GPU 2'), /TX 192 GB\/s of 250 GB\/s, 90% with headers, at its limit/);
  assert.match(await readingOf(page, 'NVLink', 'GPU 3'), /TX 192 GB\/s of 450 GB\/s, 50%/);
});

pageTest('the keyboard reaches every control, and works the charts', 'training.html', async page => {
  const unreached = await page.evaluateHandle(() => new Set(
    [...document.querySelectorAll('button:not(.cell), summary, .plot')].filter(one => one.checkVisibility())));
  for (let left = await unreached.evaluate(set => set.size); left > 0; --left) {
    await page.keyboard.press('Tab');
    await unreached.evaluate(set => set.delete(document.activeElement));
  }
  assert.deepEqual(await unreached.evaluate(set => [...set].map(one => one.outerHTML)), []);

  await page.locator('.finding.error button').press('Enter');
  await page.keyboard.press('ArrowUp');
  for (let count = 0; count < 5; ++count) await page.keyboard.press('ArrowRight');
  assert.match(await focusedReading(page), /^GPU 2 link 9 59 s to 60 s: 19.2 GB\/s of 25 GB\/s, 90%/);
  await page.keyboard.press('0');
  await plotOf(page, 'DRAM', 'socket 0').press('p');
  assert.match(await focusedReading(page), /^socket 0 ([6-9]|10) s to .* at its limit$/);
  await page.keyboard.press('+');
  assert.equal(await shownRange(page), 'Showing 0 s to 39.5 s');
  await page.keyboard.press('End');
  assert.equal(await shownRange(page), 'Showing 39.5 s to 79 s');
});

pageTest('a report that starts after a failure still shows it', 'late.html', async page => {
  await page.locator('.finding.error', {hasText: 'GPU 2 links 10-17'}).getByRole('button').click();
  assert.equal(await focusedReading(page), 'GPU 2 link 10 62 s to 63 s: DOWN');
});

pageTest('an unused port is not down', 'bridged.html', async page => {
  await plotOf(page, 'NVLink', 'GPU 0 link 0').focus();
  for (const key of ['End', 'ArrowDown', 'ArrowDown']) await page.keyboard.press(key);
  assert.match(await focusedReading(page), /^GPU 0 link 2 .*: unused$/);
  assert.equal(await page.locator('.machine .cell[data-look=empty]').count(), 4 * 6);
  assert.equal(await page.locator('.machine .cell[data-look=down]').count(), 2);
  assert.equal((await page.locator('pre').allTextContents()).join().match(/DOWN/g).length, 2);
});

test('a GPU that falls off the bus shows as lost, also when the report starts later', async () => {
  shell(`export LD_LIBRARY_PATH=$build/tests/fake_nvml
    FAKE_NVML='{"machine": "rtx3090", "faults": [{"kind": "lost", "gpus": [1], "from": 1}]}' \\
      bytelane record -o lost --source nvml --interval 0.25 --duration 2.5
    bytelane report lost --start 1.5 --html lost.html`);
  await withPage(browser, 'lost.html', {}, async page => {
    await page.locator('.finding.error', {hasText: 'GPU 1'}).getByRole('button').click();
    assert.match(await focusedReading(page), /^GPU 1 .*: TX GPU LOST; RX GPU LOST$/);
  });
});

test('a long run stays under 5 MB, and keeps each peak and a burst of 5 s', async () => {
  shell('$build/long_recording long 21600; bytelane report long --html long.html; rm long');
  assert.ok(fs.statSync(`${results}/long.html`).size < 5e6);
  await withPage(browser, 'long.html', {}, async page => {
    await screenshot(page, 'long', false);
    await page.mouse.move(...await pointIn(plotOf(page, 'NVLink', 'GPU 7'), 1 / 3));
    assert.match(await readingOf(page, 'NVLink', 'GPU 7'), /^1:59:59 to 2:00:00: TX 360 GB\/s/);
    await page.locator('.finding', {hasText: 'socket 1'}).getByRole('button').click();
    assert.equal(await shownRange(page), 'Showing 3:59:57.500 to 4:00:07.500');
    assert.match(await focusedReading(page), /^socket 1 4:00:0\d to 4:00:0[1-5]: .*at its limit$/);
    await screenshot(page, 'burst', false);
  });
});

pageTest('the latency curve has enough points to show where each level ends', 'survey.html', async page => {
  await page.getByText('As a table').last().press('Enter');
  const sizes = await page.locator('details[open] td:first-child').allInnerTexts();
  assert.deepEqual(sizes.slice(0, 4), ['4 KiB', '6 KiB', '8 KiB', '12 KiB']);
});

pageTest('a comparison shows the change, and a command stays text', 'diff.html', async page => {
  assert.match(await page.locator('tr', {hasText: /^\s*seconds/}).innerText(), /higher/);
  assert.ok((await page.locator('.facts').innerText()).includes(MARKUP));
  assert.equal(await page.locator('h4').count(), 0);
});

test('an odd node is never shown as a gain', async () => {
  shell('bytelane diff --outliers $examples/made_up_fleet/*.json --html fleet.html');
  await withPage(browser, 'fleet.html', {}, async page => {
    const {bars} = JSON.parse(await page.locator('#data').textContent());
    assert.deepEqual(bars.map(({verdict, isBad}) => [verdict, isBad]), [['lower', true]]);
  });
});

test("a recording's names stay text", async () => {
  fs.writeFileSync(`${results}/markup.csv`, [1, 2].map(time => `${time}.0,5,,<h4>event,1000,100.00,,\n`).join(''));
  shell('bytelane report markup.csv --html markup.html');
  await withPage(browser, 'markup.html', {}, async page => {
    assert.equal(await page.getByRole('slider').getAttribute('aria-label'), '<h4>event');
    assert.equal(await page.locator('h4').count(), 0);
  });
});

pageTest('a finger moves the cursor', 'training.html', async page => {
  await page.touchscreen.tap(...await pointIn(plotOf(page, 'DRAM', 'socket 0'), 8.5 / 79));
  assert.equal(await page.locator('.moment').innerText(), '8 s to 9 s');
}, PHONE);

for (const [name, charts] of Object.entries({training: 20, survey: 2, diff: 1, where: 0})) {
  for (const [device, options] of Object.entries({desktop: {}, phone: PHONE})) {
    pageTest(`${name} fits a ${device}, and draws in both themes`, `${name}.html`, async page => {
      const seen = [];
      for (const colorScheme of ['light', 'dark']) {
        await page.emulateMedia({colorScheme});
        await page.evaluate(() => new Promise(requestAnimationFrame));
        await drawn(page);
        await screenshot(page, `${name}-${device}-${colorScheme}`);
        seen.push(await page.$$eval('canvas', all => all.filter(one => one.checkVisibility()).map(one => one.toDataURL())));
      }
      assert.ok(seen[0].length >= charts);
      assert.equal(seen[0].filter((light, at) => light === seen[1][at]).length, 0);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), page.viewportSize().width);
    }, options);
  }
}
