import { monitorEventLoopDelay } from 'node:perf_hooks';
import { asStored, LIMITS, parseJson, stringifyJson } from '@reeve/contracts';
import { describe, expect, it } from 'vitest';
import { runBlock } from './block';

const NOW = Date.UTC(2030, 0, 2);

function run(code, more = {}, signal = new AbortController().signal) {
  const duty = { code, roles: ['crm', 'mail-room'], variables: {}, delegated: [], now: NOW };
  return runBlock({ kind: 'block', ...duty, ...more }, signal);
}

describe('variables', () => {
  it('keeps every digit of long numbers, as they come, are typed, parsed and handed over', async () => {
    const json = '{"id":1234567890123456789,"rate":0.12345678901234567891}';
    const code = `const copy = { ...order }, parsed = JSON.parse(JSON.stringify(order));
      print(order, order.rate, order.id === 1234567890123456789, order.rate < 1);`;
    const variables = { order: parseJson(json) };
    const reply = await run(code, { variables });
    expect(reply.output.printed).toBe(`${json} 0.12345678901234567891 true true`);
    expect(stringifyJson(reply.variables)).toBe(`{"copy":${json},"parsed":${json}}`);

    const { output } = await run(`await delegate_to_crm('Pay', ['order'])`, { variables });
    expect(stringifyJson(output.delegations[0].variables)).toBe(`{"order":${json}}`);
  });

  it('keeps the top-level JSON values that are new or changed', async () => {
    const reply = await run(
      `const count = count + 1;
       let { a, b: [c] } = await { a: 1, b: [2] };
       var d = 'x'; e = null; list.push(2);
       let stale;
       const f = () => 1, map = new Map(), loop = {}; loop.loop = loop;
       { const inner = 1; }
       create_update_todos([{ text: 'Look' }]);
       print(same, stale, [count]);`,
      { variables: { count: 1, list: [1], same: 'kept', stale: 1, print: 'shadow' } },
    );
    expect(reply.output).toEqual({ printed: 'kept undefined [2]', delegations: [] });
    expect(reply.variables).toEqual({
      ...{ count: 2, a: 1, c: 2, d: 'x', e: null, list: [1, 2] },
      todos: [{ text: 'Look', status: 'pending' }],
    });
  });

  it('keeps what was set and printed before an error', async () => {
    const reply = await run('const a = 1; print("hi");\nthrow new Error("no\\ngood");\nlet b = 2;');
    expect(reply).toEqual({
      output: { printed: 'hi', error: 'Line 2: Error: no good', delegations: [] },
      variables: { a: 1 },
    });
  });

  it('names those too large or too deep to keep', async () => {
    const reply = await run(`const big = 'x'.repeat(2e6), small = 1;
      let deep = []; for (let i = 0; i < 127; i++) deep = [deep];`);
    expect(reply.output.error).toBe('Too large to keep: big, deep.');
    expect(asStored('The result', reply).variables).toEqual({ small: 1 });
  });
});

describe('delegation', () => {
  const code = `const id = 7;
    const found = await delegate_to_crm('Find', ['id']);
    try { await delegate_to_mail_room('Send', { to: found.email }); }
    catch (error) { print(error.message); }`;

  it('stops at each unanswered delegation, and sets variables only at the end', async () => {
    const delegated = [{ value: { email: 'a@b.example' } }, { error: 'refused' }];
    expect(await run(code)).toEqual({
      output: {
        printed: '',
        delegations: [{ role: 'crm', objective: 'Find', variables: { id: 7 } }],
      },
    });
    expect((await run(code, { delegated: delegated.slice(0, 1) })).output.delegations).toEqual([
      { role: 'mail-room', objective: 'Send', variables: { to: 'a@b.example' } },
    ]);
    expect(await run(code, { delegated })).toEqual({
      output: { printed: 'refused', delegations: [] },
      variables: { id: 7, found: { email: 'a@b.example' } },
    });
  });

  it('gives each answer to the delegation that asked, however they interleave', async () => {
    const racing = `delegate_to_crm('A').then(() => delegate_to_crm('C'));
      for (let i = 0; i < 9; i++) await null;
      delegate_to_crm('B').then(print);`;
    const objectives = ({ output }) => output.delegations.map(({ objective }) => objective);
    expect(objectives(await run(racing))).toEqual(['A', 'B']);
    const second = await run(racing, { delegated: [{ value: 'a' }, { value: 'b' }] });
    expect([second.output.printed, objectives(second)]).toEqual(['b', ['C']]);
  });

  it('takes its time and its chance from the duty', async () => {
    const clock = 'print(Date.now(), new Date().toISOString(), Math.random(), Math.random())';
    const [first, again, later] = await Promise.all(
      [NOW, NOW, NOW + 1].map(async (now) => (await run(clock, { now })).output.printed.split(' ')),
    );
    expect(first.slice(0, 2)).toEqual([String(NOW), '2030-01-02T00:00:00.000Z']);
    expect(again).toEqual(first);
    expect(new Set([first[2], first[3], later[2]]).size).toBe(3);
  });
});

describe('a broken or hostile block', () => {
  it.each([
    ['bad syntax', 'const = 1', /^SyntaxError/],
    ['too much code', ';'.repeat(LIMITS.blockCodeCharacters + 1), /longer than/],
    ['an unknown role', 'await delegate_to_nobody("x")', /delegate_to_nobody.* not defined/],
    ['no task', 'await delegate_to_crm({})', /its task, as a string/],
    ['an unknown variable', 'await delegate_to_crm("x", ["y"])', /y is not the name/],
    ['a missing await', 'delegate_to_crm("x").a.b', /TypeError.* were not made/],
    ['endless delegation', 'for (;;) delegate_to_crm("x")', /at most 50 delegations/],
    ['a huge task', 'await delegate_to_crm("x".repeat(4e6))', /too large/],
    ['an error in main()', 'async function main() { throw new Error("deep") } main()', /deep/],
    ['a promise that never settles', 'await new Promise(() => {})', /never settles/],
    ['recursion', 'function f() { return f() + 1 } f()', /stack overflow/],
    ['recursion in a built-in', 'JSON.parse("[".repeat(1e6))', /stack/],
    ['a huge string', '"x".repeat(5e8)', /out of memory/],
    ['allocation', 'const all = []; for (;;) all.push(new Uint8Array(1e6))', /out of memory/],
    ['process', 'process.env', /process.* not defined/],
    ['require', 'require("fs")', /require.* not defined/],
    ['import', 'await import("fs")', /module/],
    ['a way out', 'print.constructor("return process")()', /process.* not defined/],
  ])('%s ends in one short line', async (_name, code, error) => {
    const { output } = await run(code);
    expect(output.error).toMatch(error);
    expect(output.error).toMatch(/^.{1,300}$/);
    expect(output.delegations).toEqual([]);
  });

  it('is stopped when its time is up, and never holds up the event loop', async (context) => {
    const { blockMs } = LIMITS;
    // With its grace, a block that cannot be interrupted still outlasts the pause allowed below.
    Object.assign(LIMITS, { blockMs: 600 });
    context.onTestFinished(() => void Object.assign(LIMITS, { blockMs }));
    const delay = monitorEventLoopDelay();
    delay.enable();
    const replies = await Promise.all(
      [
        'for (;;) try { for (;;); } catch {}',
        '/(a+)+$/.test("a".repeat(60) + "!")',
        'Array.prototype.indexOf.call({ length: 2 ** 50 }, 1)',
      ].map((code) => run(`const before = 1; print("began"); ${code}`)),
    );
    delay.disable();
    for (const { output } of replies) {
      expect(output).toMatchObject({
        printed: 'began',
        error: expect.stringMatching(/stopped after/),
      });
    }
    expect(delay.max / 1e6).toBeLessThan(blockMs / 2);
  });

  it('has its output cut, and is told so', async () => {
    const { output } = await run('for (let i = 0; i < 1e4; i++) print("line", i)');
    expect(output.printed).toHaveLength(LIMITS.blockPrintedCharacters);
    expect(output.printed).toMatch(/^line 0\nline 1\n.*was cut.*slice/s);
  });

  it('stops with its attempt', async () => {
    await expect(run('for (;;);', {}, AbortSignal.timeout(500))).rejects.toThrow('stopped');
  });
});
