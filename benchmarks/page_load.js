// Usage: BYTELANE_BUILD=build/release node benchmarks/page_load.js PAGE
// How long a run's page takes in headless Chromium to answer a key, and to draw every chart.
const path = require('node:path');
const {drawn, startBrowser} = require('../tests/page/browser.js');

async function main() {
  const browser = await startBrowser();
  for (let round = 0; round < 5; ++round) {
    const page = await browser.newPage({viewport: {width: 1280, height: 900}});
    const now = async () => Math.round(await page.evaluate(() => performance.now()));
    await page.goto(`file://${path.resolve(process.argv[2])}`);
    await page.locator('.plot').first().press('Home');
    await page.locator('.moment', {hasText: /^0:00:00 /}).waitFor();
    const answers = await now();
    await drawn(page);
    console.log(`  answers a key after ${answers} ms, and has drawn every chart after ${await now()} ms`);
    await page.close();
  }
  await browser.close();
}

main();
