import axe from 'axe-core';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { toolPath } from './tools';

export function startBrowser() {
  return chromium.launch({
    executablePath: toolPath('chromium'),
    args: ['--disable-gpu', '--disable-quic'],
  });
}

/** A new tab. Its test fails if the page throws, breaks its policy or asks anything of another origin. */
export async function visit(browser, url) {
  const context = await browser.newContext();
  const faults = [];
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });

  const page = await context.newPage();
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('request', (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) faults.push(request.url());
  });
  await page.exposeFunction('noteViolation', (directive) => faults.push(directive));
  await page.addInitScript(`
    addEventListener('securitypolicyviolation', (event) => noteViolation(event.violatedDirective));
  `);
  const response = await page.goto(url);
  return { page, response, faults };
}

const named = (role) => (within, name) => within.getByRole(role, { name, exact: true });
export const [button, article, region, group] = ['button', 'article', 'region', 'group'].map(named);

/** Presses a button, and then the one that confirms it. */
export async function confirm(within, name) {
  await button(within, name).click();
  await button(within.getByRole('dialog'), name).click();
}

/** Waits until this part of the page holds each of the texts. */
export async function shows(part, ...texts) {
  for (const text of texts) {
    await expect.poll(() => part.innerText()).toContain(text);
  }
}

/** Fails if axe finds a fault in the page as it stands, or a contrast that is too low in the dark. */
export async function expectAccessible(page) {
  // The page's policy would refuse a script tag.
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
  const faults = [];
  for (const [colorScheme, rules] of [
    ['dark', { runOnly: ['color-contrast'] }],
    ['light', {}],
  ]) {
    await page.emulateMedia({ colorScheme });
    const options = JSON.stringify({ resultTypes: ['violations'], preload: false, ...rules });
    const violations = await page.evaluate(`axe.run(${options}).then((all) => all.violations)`);
    for (const { id, nodes } of violations) {
      faults.push(...nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`));
    }
  }
  expect(faults).toEqual([]);
}

const LOOKS = {
  dark: { colorScheme: 'dark', width: 1280, height: 720 },
  phone: { colorScheme: 'light', width: 360, height: 740 },
  light: { colorScheme: 'light', width: 1280, height: 720 },
};

/** Saves the page as `NAME-light.png`, `-dark` and `-phone`, if `SCREENSHOTS` names a folder. */
export async function screenshot(page, name) {
  const folder = process.env.SCREENSHOTS;
  if (!folder) return;
  for (const [look, { colorScheme, ...size }] of Object.entries(LOOKS)) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(size);
    // What sticks to the top would otherwise hang in the middle of the picture.
    await page.evaluate('scrollTo(0, 0)');
    await page.screenshot({ path: join(folder, `${name}-${look}.png`), fullPage: true });
  }
}

/** Checks that a view is accessible and fits a phone, and takes its screenshots. */
export async function inspect(page, name) {
  await screenshot(page, name);
  await expectAccessible(page);
  await page.setViewportSize({ width: LOOKS.phone.width, height: LOOKS.phone.height });
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(LOOKS.phone.width);
  await page.setViewportSize({ width: LOOKS.light.width, height: LOOKS.light.height });
}
