// The console, in a real Chromium.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { deploy } from '../support/deployment';
import { openDesk } from '../support/refund-desk';
import {
  article,
  button,
  confirm,
  group,
  inspect,
  region,
  screenshot,
  shows,
  startBrowser,
  visit,
} from './browser';

let browser;
beforeAll(async () => (browser = await startBrowser()));
afterAll(() => browser?.close());

const named = (role) => (within, name) => within.getByRole(role, { name, exact: true });
const statusOf = (page) => named('status')(page, 'Status');
const go = (page, view) => page.getByRole('navigation').getByText(view).click();

async function submit(page, goal, input) {
  await named('textbox')(page, 'Goal').fill(goal);
  for (const toJson of await button(page, 'Edit as JSON').all()) await toJson.click();
  await page.getByLabel('Input').fill(input);
  await button(page, 'Start run').click();
}

describe('refund-desk under `reeve up`', () => {
  let desk;
  beforeAll(async () => {
    desk = await openDesk('team.handlers.yaml', { REEVE_JAEGER_URL: 'http://127.0.0.1:16686' });
  });
  afterAll(() => desk?.close());

  test('the printed link signs in, and its token leaves the address and the history', async () => {
    const { page } = await visit(browser, desk.stack.consoleUrl);
    await shows(page.getByRole('main'), 'No runs yet');
    expect(new URL(page.url()).hash).toBe('#/runs');
    expect(await page.evaluate('localStorage.length')).toBe(0);

    await page.reload();
    await go(page, 'Inbox');
    await shows(page.getByRole('main'), 'Nothing is waiting for you');
    await page.goBack();
    await page.goBack();
    expect(page.url()).toBe('about:blank');
  });

  test('a goal whose reply was lost is sent again under the same id', async () => {
    const { page } = await visit(browser, desk.stack.consoleUrl);
    const ids = [];
    await page.route('**/v1/runs', (route) => {
      if (route.request().method() !== 'POST') return route.fallback();
      ids.push(route.request().postDataJSON().id);
      return route.fulfill({ status: 503, json: { detail: `Lost reply ${ids.length}` } });
    });
    for (const [index, order] of ['A-1', 'A-1', 'A-2'].entries()) {
      await submit(page, 'Settle the claim', `{"orderId": "${order}"}`);
      await shows(page.getByRole('alert'), `Lost reply ${index + 1}`);
    }
    expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 0, 2]);
  });

  test('a goal is submitted, its disagreement settled, and its result traced and reused', async () => {
    const { page } = await visit(browser, desk.stack.consoleUrl);
    await submit(page, 'Settle the claim on order A-1004', '{ orderId }');
    await shows(page.getByRole('alert'), 'The input is not JSON');
    await submit(page, 'Settle the claim on order A-1004', '{"orderId": "A-1004"}');

    await shows(statusOf(page), 'Needs a person');
    const question = article(page, 'Settle a disagreement');
    await shows(region(question, 'Position of order'), 'deny', 'orders.get');
    await shows(region(question, 'Position of policy'), 'approve', 'policy.search');
    await screenshot(page, 'disagreement');
    await question.getByLabel('Note').fill('The signature is not theirs');
    await button(question, 'Choose approve').click();

    await shows(statusOf(page), 'Succeeded');
    expect(desk.recorded('ledger.jsonl', 'A-1004')).toHaveLength(1);
    const cites = group(article(page, 'Task order'), 'Cites');
    await shows(cites, 'orders.get {"orderId":"A-1004"}', 'total');
    const graph = group(page, 'Task graph');
    expect(await graph.getByRole('button').count()).toBe(4);
    expect(await graph.locator('path').count()).toBe(5);
    expect(await page.getByText('Trace in Jaeger').getAttribute('href')).toMatch(
      /:16686\/trace\/[0-9a-f]{32}$/,
    );

    await inspect(page, 'run');
    await button(page, 'Disagreements (1)').click();
    await shows(region(page, 'Disagreements'), 'Settled as “approve”', 'is not theirs');
    await screenshot(page, 'disagreements');
    await button(page, 'Timeline').click();
    await page.reload();
    await shows(region(page, 'Timeline'), 'investigator, accepted', 'answered “approve”');
    await inspect(page, 'timeline');

    await confirm(page, 'Rerun');
    await shows(article(page, 'Task order'), 'Reused from');
    await shows(cites, 'total');
  });

  test('a long id goes from the form to the run, and back, with every digit', async () => {
    const { page } = await visit(browser, desk.stack.consoleUrl);
    const input = '{"orderId":"A-1001","to":1234567890123456789,"rate":0.12345678901234567891}';
    await submit(page, 'Settle the claim', input);
    await shows(statusOf(page), 'Succeeded');
    await shows(page.getByRole('main'), input);
  });

  test('the inbox shows the exact call and its evidence above the button that approves it', async () => {
    await desk.settle('A-1002');
    const { page } = await visit(browser, desk.stack.consoleUrl);
    await button(page, 'Needs a person').click();
    await shows(named('list')(page, 'Runs'), '1 open question');
    expect(await named('list')(page, 'Runs').innerText()).not.toContain('Succeeded');

    await go(page, 'Inbox');
    const parts = [
      region(page, 'The exact call'),
      region(page, 'Evidence so far'),
      button(page, 'Approve'),
    ];
    await shows(parts[0], 'refunds.issue', '"orderId": "A-1002"', '"amount": 640');
    await shows(parts[1], 'orders.get', 'policy.search');
    const tops = await Promise.all(parts.map(async (part) => (await part.boundingBox()).y));
    expect(tops).toEqual(tops.toSorted((one, other) => one - other));

    await inspect(page, 'approval');

    await button(page, 'Approve').click({ trial: true });
    await page.getByLabel('Note').press('Enter');
    await page.keyboard.press('Tab');
    expect(desk.recorded('ledger.jsonl', 'A-1002')).toEqual([]);
    await page.keyboard.press('Enter');
    await shows(page.getByRole('main'), 'Answered “approve” by local');
    await page.getByText('Open the run').click();
    await shows(statusOf(page), 'Succeeded');
    expect(desk.recorded('ledger.jsonl', 'A-1002')).toMatchObject([{ amount: 640 }]);
  });
});

describe('a team that does as its goals say', () => {
  const module = `
    import { writeFileSync } from 'node:fs';
    export const tools = [
      { name: 'look', effect: 'read', run: ({ text }) => ({ seen: 'saw ' + text }) },
      { name: 'pay', run: () => ({ paid: true }) },
      { name: 'erase', run: () => ({}) },
      { name: 'stall', run: () => new Promise(() => {}) },
    ];
    export const handlers = {
      async work({ attempt, inputs: { gate, guesses, text } }, { call, signal, workspace }) {
        if (gate) await until(gate, signal);
        if (guesses) return { output: 'Some pages', evidenceRefs: [] };
        if (!text) return { output: 'done', evidenceRefs: ['goal'] };

        const { ref } = await call('look', { text });
        if (attempt === 1) {
          await call('erase', {}).catch(() => {});
          return { output: 'guess', evidenceRefs: [] };
        }
        await call('pay', { memo: text });
        writeFileSync(workspace + '/report.txt', 'wrote ' + text + '\\n');
        const usage = { inputTokens: 1200, outputTokens: 34, cost: 0.5 };
        return { output: { text: 'said ' + text }, evidenceRefs: [ref], usage };
      },
    };
  `;
  const env = { REEVE_API_TOKEN: 'ops:ops-token', REEVE_SUBMIT_TOKEN: 'submit-token' };
  const task = (id, fields = {}) => ({ id, role: 'clerk', objective: 'Work', ...fields });
  let team, port;

  beforeAll(async () => {
    const tools = ['look', 'pay', 'stall', 'workspace.write'];
    const clerk = { handler: 'work', tools, concurrency: 16 };
    const definition = {
      tools: { pay: { approval: true } },
      roles: { clerk, hand: { tools } },
      budget: { assignments: 2000 },
    };
    team = await deploy({ team: definition, module, env });
    [{ port }] = team.services('supervisor');
  });
  afterAll(() => team?.stop());

  async function signIn(page, token) {
    await page.getByLabel('Token').fill(token);
    await page.keyboard.press('Enter');
  }

  async function watch(goal, token = 'ops-token') {
    const runId = await team.client.submit({ goal: 'Work', ...goal }, { submitter: 'submit' });
    const { page } = await visit(browser, `http://127.0.0.1:${port}/#/runs/${runId}`);
    await signIn(page, token);
    return page;
  }

  test('a wrong token and an unknown run are explained', async () => {
    const { page } = await visit(browser, `http://127.0.0.1:${port}/#/runs/nobody`);
    await signIn(page, 'mistyped');
    await shows(page.getByRole('alert'), 'This token is unknown');
    await inspect(page, 'sign-in');
    await signIn(page, 'ops-token');
    await shows(page.getByRole('alert'), 'has no run "nobody"');
  });

  test('the policy stops a script that is not one of its files', async () => {
    const { page, response, faults } = await visit(browser, `http://127.0.0.1:${port}/`);
    expect(response.headers()['content-security-policy']).toContain("default-src 'none'");
    await expect(page.addScriptTag({ content: 'window.ran = true' })).rejects.toThrow();
    await expect.poll(() => faults.length).toBeGreaterThan(0);
    expect(await page.evaluate('window.ran')).toBeUndefined();
    faults.length = 0;
    expect((await fetch(`http://127.0.0.1:${port}/console/constructor`)).status).toBe(404);
  });

  test('markup and terminal escapes stay text, wherever they are shown', async () => {
    const text = '<b id=planted>bold</b><img id=planted src=x> \u001b[31mred \u202eturned';
    const spelled = '<b id=planted>bold</b><img id=planted src=x> \\u001b[31mred \\u202eturned';
    const page = await watch({ goal: `Goal ${text}`, tasks: [task('work', { inputs: { text } })] });
    async function showsAsText(part, prefix) {
      await shows(part, prefix + spelled);
      expect(await page.locator('#planted').count()).toBe(0);
      for (const control of ['\u001b', '\u202e']) {
        expect(await page.locator('body').innerText()).not.toContain(control);
      }
    }

    await showsAsText(page.getByRole('heading', { level: 1 }), 'Goal ');
    await showsAsText(region(page, 'The exact call'), '"memo": "');
    // Only the journal of the waiting attempt has this receipt.
    await showsAsText(region(page, 'Evidence so far'), 'saw ');
    await button(page, 'Approve').click();

    const card = article(page, 'Task work');
    await showsAsText(region(page, 'Answer'), 'said ');
    await showsAsText(group(card, 'Result'), 'said ');
    await showsAsText(group(card, 'Cites'), 'saw ');
    await shows(card, 'Denied erase', 'Attempt 1 rejected (no_evidence)');
    await button(page, 'Changes (1)').click();
    await showsAsText(article(page, 'Changes to report.txt'), '+wrote ');
    await button(page, 'Cost').click();
    await shows(page.getByRole('row', { name: 'clerk' }), '1,200', '34', '0.5000');
    await go(page, 'Runs');
    await showsAsText(named('list')(page, 'Runs'), 'Goal ');
  });

  test('a dry run does not pass for a real one', async () => {
    const pay = task('pay', { role: 'hand', tool: 'pay' });
    const page = await watch({ tasks: [pay], dryRun: true });
    await shows(article(page, 'Approve a call'), 'Dry run');
    await button(page, 'Approve').click();
    await shows(group(article(page, 'Task pay'), 'Cites'), 'receipt:1.1, simulated');
    await shows(page.getByRole('main'), 'Dry run: writes are simulated');
  });

  test('a person sees a rejected result, and provides another', async () => {
    const stuck = task('scan', { inputs: { guesses: true }, attempts: 1, onFailure: 'escalate' });
    const page = await watch({ tasks: [stuck] });
    await shows(region(page, 'Evidence so far'), 'rejected (no_evidence)', 'Some pages');
    await button(page, 'Provide').click();
    await shows(page.getByRole('alert'), 'Write the output');

    await page.getByLabel('The output to provide').fill('{"pages": 12}');
    await button(page, 'Provide').click();
    await shows(group(article(page, 'Task scan'), 'Result'), '12');
  });

  test('a double click answers one question, and the next comes only when asked for', async () => {
    const pattern = { type: 'route', decider: 'human' };
    const page = await watch({ id: 'routed', pattern });
    await button(page, 'Choose clerk').click();
    await shows(region(page, 'Tasks'), 'done');
    await shows(article(page, 'Choose a role'), 'Answered “clerk” by ops');
    await button(page, 'Next question').click();
    await button(page, 'Choose clerk').click({ trial: true });
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });

    await button(page, 'Choose finish').click();
    await shows(statusOf(page), 'Succeeded');
    const answers = (await team.client.events('routed')).filter(({ type }) => type === 'answer');
    expect(answers.map(({ choice }) => choice)).toEqual(['clerk', 'finish']);
  });

  test('the choices about a write that may have happened say what they mean', async () => {
    const page = await watch({
      tasks: [task('stall', { role: 'hand', tool: 'stall', timeout: '2s' })],
    });
    const question = article(page, 'Say whether a call happened');
    await shows(question, 'It did not happen: call again', 'Cannot tell: fail the task');
    await button(question, 'It happened: go on').click();
    await shows(statusOf(page), 'Succeeded');
  });

  test('a run is cancelled, but not with a token that may only submit', async () => {
    const page = await watch(
      { tasks: [task('work', { inputs: { gate: 'never' } })] },
      'submit-token',
    );
    await shows(page.getByRole('banner'), 'submit may only submit');
    await shows(article(page, 'Task work'), 'In progress');
    expect(await page.getByRole('button', { name: 'Cancel' }).count()).toBe(0);

    await button(page, 'Sign out').click();
    await signIn(page, 'ops-token');
    await confirm(page, 'Cancel run');
    await shows(statusOf(page), 'Cancelled');
    await go(page, 'Roles');
    await shows(article(page, 'Role clerk'), 'Replicas\n1', 'Slots\n16', 'Queued\n0', 'Closed');
  });

  test('a watched run outlasts its supervisor, and no event is shown twice', async () => {
    const second = task('second', { dependsOn: ['first'], inputs: { gate: 'restarted' } });
    const page = await watch({ tasks: [task('first'), second] });
    await shows(article(page, 'Task second'), 'In progress');

    await team.killAll('supervisor');
    await shows(page.getByRole('main'), 'cannot be reached');
    await team.startSupervisor({ args: ['--port', String(port)] });
    team.open('restarted');
    await shows(statusOf(page), 'Succeeded');
    await button(page, 'Timeline').click();
    await shows(region(page, 'Timeline'), 'Succeeded');
    const subjects = await region(page, 'Timeline').locator('strong').allInnerTexts();
    expect(subjects).toEqual(['Run', 'first', 'second', 'Run']);
    await expect.poll(() => page.getByRole('alert').count()).toBe(0);
  });

  test('a run of 1,000 tasks is watched on a small page, in which each can be found', async () => {
    const parts = Array.from({ length: 99 }, (_, index) => task(`part${index}`));
    const each = task('each', { forEach: [...Array(900).keys()], dependsOn: ['part0'] });
    const page = await watch({ tasks: [...parts, each] });
    await shows(statusOf(page), 'Succeeded');
    const graph = group(page, 'Task graph');
    await shows(graph, '99 of 99 tasks', '900 of 900 items');
    await shows(region(page, 'Tasks'), 'of 1,000 tasks');

    await graph.getByText('each').click();
    await shows(region(page, 'Tasks'), 'of 901 tasks');
    expect(await page.locator('*').count()).toBeLessThan(1500);
    await page.getByLabel('Search tasks').fill('each[899]');
    await shows(article(page, 'Task each[899]'), 'done');

    await button(page, 'Timeline').click();
    await shows(region(page, 'Timeline'), 'of 1,001 entries');
    expect(await page.locator('*').count()).toBeLessThan(1500);
  });
});
