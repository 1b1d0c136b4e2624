// Makes pages with the built program, and opens them as a reader would.
const assert = require('node:assert/strict');
const {execFileSync} = require('node:child_process');
const path = require('node:path');
const {chromium} = require('playwright-core');

const build = process.env.BYTELANE_BUILD;
const results = path.join(build, 'page-results');
const examples = path.join(__dirname, '../../examples');
const PHONE = {viewport: {width: 390, height: 800}, hasTouch: true, isMobile: true};

/** Runs a bash script in the folder of results. */
function shell(script) {
  const env = {...process.env, PATH: `${build}:${process.env.PATH}`, examples, build};
  return execFileSync('bash', ['-ec', script], {cwd: results, env, encoding: 'utf8', stdio: 'pipe'});
}

function startBrowser() {
  return chromium.launch({
    executablePath: execFileSync('sh', ['-c', 'command -v chromium'], {encoding: 'utf8'}).trim(),
    args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND'],
  });
}

function drawn(page) {
  return page.locator('body:not([aria-busy=true])').waitFor();
}

/** Calls `use` with the page, and fails on any script error or request. */
async function withPage(browser, file, options, use) {
  const context = await browser.newContext({viewport: {width: 1280, height: 900}, ...options});
  const page = await context.newPage();
  const url = `file://${path.resolve(results, file)}`;
  const complaints = [];
  page.on('pageerror', error => complaints.push(error.stack));
  page.on('console', message => complaints.push(message.text()));
  page.on('request', request => request.url() === url || complaints.push(request.url()));
  try {
    await page.goto(url);
    await drawn(page);
    await use(page);
    await drawn(page);
  } finally {
    await context.close();
    assert.deepEqual(complaints, []);
  }
}

async function screenshot(page, name, fullPage = true) {
  await drawn(page);
  await page.screenshot({path: path.join(results, `${name}.png`), fullPage});
}

module.exports = {PHONE, drawn, results, screenshot, shell, startBrowser, withPage};
