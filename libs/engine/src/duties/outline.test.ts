import { translatePlan } from '@reeve/markers';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { led } from '../test/led-history';
import { tasksOfOutline } from './outline';

const ROLES = ['ada', 'ada-2', 'code-reviewer', 'input'];

function read(...lines) {
  const { plan = 'No plan.' } = translatePlan({ output: lines.join('\n') }) ?? {};
  return typeof plan === 'string' ? { fault: plan } : { tasks: tasksOfOutline(plan, ROLES) };
}

describe('a plan in text', () => {
  it('runs as the graph that submit_plan would give, with a warning', () => {
    const text = [
      'Here is my plan:',
      '1. **AGENTE:** @Finder — Find *.pdf',
      'PARALLELO:',
      '  - AGENTE: @payer - Pay it,',
      '    in euros.',
      '  - **AGENTE: @finder** – Find more',
      '**FINE PARALLELO**',
      'AGENTE: critic: Check it',
      'FINE',
      'Good luck!',
    ].join('\r\n');
    const tasks = [
      { id: 'finder', role: 'finder', objective: 'Find *.pdf' },
      { id: 'payer', role: 'payer', objective: 'Pay it,\nin euros.', dependsOn: ['finder'] },
      { id: 'finder-2', role: 'finder', objective: 'Find more', dependsOn: ['finder'] },
      { id: 'critic', role: 'critic', objective: 'Check it', dependsOn: ['payer', 'finder-2'] },
    ];
    const graphOf = ({ run }) => run.root.steps.get('tasks').map(({ spec }) => spec);
    const written = led({}).says('@plan', text);
    expect(graphOf(written)).toEqual(graphOf(led({}).reports('@plan', { tasks })));
    expect(written.says('finder', 'Found.').working).toEqual(['payer', 'finder-2']);
    expect(written.outcome.warnings).toMatchObject([{ task: '@plan', code: 'text_marker' }]);
  });

  it.each([
    ['**TOOLS: orders.get, refunds.issue**', ['orders.get', 'refunds.issue']],
    ['Tools: refunds.issue.', ['refunds.issue']],
    ['TOOLS: none', ['orders.get']],
  ])('reads %s', (line, allowedTools) => {
    const run = led({}).says('@plan', `AGENTE: @payer — Pay it\n${line}`);
    expect(run.assignment('payer')).toMatchObject({ allowedTools });
  });

  it.each([
    ['', true, ['orders.get', 'workspace.write']],
    ['TOOLS: none', true, ['orders.get']],
    ['TOOLS: refunds.issue', true, ['refunds.issue']],
    ['', false, ['orders.get']],
  ])("gives a step its role's built-in workspace tools: %j, %s", (line, isBuiltIn, allowed) => {
    const tools = ['orders.get', 'refunds.issue', 'workspace.write'];
    const team = {
      toolNames: tools,
      writingTools: tools.slice(1),
      builtInTools: isBuiltIn ? ['workspace.write'] : [],
      roles: { payer: { handler: 'work', tools } },
    };
    const run = led(team).says('@plan', `AGENTE: @payer — Implement core logic\n${line}`);
    expect(run.assignment('payer').allowedTools).toEqual(allowed);
    const isLost = run.outcome.warnings[0].message.includes('workspace.write');
    expect(isLost).toBe(!allowed.includes('workspace.write'));
  });

  it('gives a step the tools that it names, and says which writing tools another lost', () => {
    const text = [
      'Tools: see below.',
      'PARALLELO',
      'AGENTE: @payer — Pay it',
      '  - **TOOLS:** `refunds.issue`, orders.*',
      'AGENTE: @payer — Pay more',
      'FINE PARALLELO',
    ].join('\n');
    const run = led({}).says('@plan', text);
    expect(run.assignment('payer')).toMatchObject({
      objective: 'Pay it',
      allowedTools: ['orders.get', 'refunds.issue'],
    });
    expect(run.assignment('payer-2').allowedTools).toEqual(['orders.get']);
    expect(run.outcome.warnings[0].message).toMatch(/names: payer-2 \(refunds.issue\).$/);
  });

  it.each([
    ['AGENTE: @finder — Find\nTOOLS: refunds.issue', 'finder does not have refunds.issue'],
    ['AGENTE: @payer — Pay\nTOOLS:', 'names no tool'],
    ['AGENTE: @payer — Pay (Tools: none)', 'on the line of the step'],
    ['AGENTE: @payer — Pay. TOOLS: none', 'on the line of the step'],
    ['AGENTE: @payer — Pay\n`TOOLS: none`', 'as a list of tools'],
    ['AGENTE: @payer — Pay\nTools allowed: none', 'as a list of tools'],
    ['PARALLELO\nTOOLS: refunds.issue', 'belongs to no step'],
    ['AGENTE: @findr — Find', 'There is no role "findr"'],
    ['AGENTE: @finder —', 'objective'],
    ['AGENTE: @finder — Find\nAGENTE: @payer', 'Line 2, "AGENTE: @payer", cannot be read'],
    ['AGENTE: @finder — Find\n2. @payer — Pay', 'cannot be read as a step'],
    ['Then AGENTE: @payer — Pay\nAGENTE: @finder — Find', 'cannot be read as a step'],
    ['AGENTE: @finder — Find\nFINE\nAGENTE: @payer — Pay', 'is a step after FINE'],
    ['PARALLELO\nThe payer pays\nFINE PARALLELO', 'belongs to no step'],
    ['PARALLELO\nPARALLELO', 'inside another'],
    ['AGENTE: @finder — Find\nFINE PARALLELO', 'closes no block'],
    ['PARALLELO\nAGENTE: @finder — Find\nFINE', 'is not closed'],
    ['FINE', 'Text is not a plan'],
  ])('%j goes back to the model', (text, fault) => {
    expect(led({}).says('@plan', text).assignment('@plan').feedback.message).toContain(fault);
  });

  const step = fc.record({
    role: fc.constantFrom(...ROLES),
    objective: fc.lorem(),
    bullet: fc.constantFrom('', '- ', '* ', '12. '),
    label: fc.mixedCase(fc.constantFrom('agente: @', '**agente:** @', '**agent**: ')),
    dash: fc.constantFrom(' — ', '—', ' - ', ': '),
  });
  const lineOf = ({ bullet, label, role, dash, objective }) =>
    bullet + label + role + dash + objective;

  it('keeps each step, under its own id, behind the stage before it', () => {
    const stages = fc.array(fc.array(step, { minLength: 1, maxLength: 3 }), { minLength: 1 });
    const property = fc.property(stages, (stages) => {
      const lines = stages.flatMap((steps) =>
        steps.length > 1
          ? ['PARALLELO', ...steps.map(lineOf), 'FINE PARALLELO']
          : steps.map(lineOf),
      );
      const { tasks } = read(...lines);
      expect(tasks).toMatchObject(
        stages.flat().map(({ role, objective }) => ({ role, objective })),
      );
      expect(new Set(['input', ...tasks.map(({ id }) => id)]).size).toBe(tasks.length + 1);

      let before = [];
      for (const steps of stages) {
        const stage = tasks.splice(0, steps.length);
        for (const task of stage) expect(task.dependsOn).toEqual(before);
        before = stage.map(({ id }) => id);
      }
    });
    fc.assert(property, { seed: 1 });
  });

  it('drops no step in silence, whatever stands around it', () => {
    const noise = fc.constantFrom('PARALLELO', 'FINE PARALLELO', 'FINE', 'Hm.', '', '```');
    const property = fc.property(fc.array(fc.oneof(step.map(lineOf), noise)), (lines) => {
      const { tasks, fault } = read(...lines);
      return (
        fault !== undefined || tasks.length === lines.filter((line) => /agent/i.test(line)).length
      );
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  const pieces = ['AGENTE: @ada — ', 'agent:', 'PARALLELO', 'FINE', '{{goal}}', ...' *_-@:`é'];

  it("takes what follows a step's dash as its text, whatever that looks like", () => {
    const objective = fc.string({ unit: fc.constantFrom(...pieces) }).map((text) => `Do ${text}.`);
    const property = fc.property(step, objective, (step, objective) => {
      expect(read(lineOf({ ...step, objective })).tasks).toMatchObject([{ objective }]);
    });
    fc.assert(property, { seed: 1 });
  });

  it('gives a fault or a graph with no cycle, whatever the text', () => {
    const scrap = fc.string({ unit: fc.constantFrom(...pieces, '\r', '\0'), maxLength: 4 });
    const property = fc.property(fc.array(fc.oneof(step.map(lineOf), scrap)), (lines) => {
      const { tasks = [], fault } = read(...lines);
      expect(tasks.length > 0).toBe(fault === undefined);
      const earlier = [];
      for (const { id, dependsOn } of tasks) {
        expect(earlier).toEqual(expect.arrayContaining(dependsOn));
        expect(earlier).not.toContain(id);
        earlier.push(id);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  // Long enough that a parser of quadratic cost would stall the suite.
  it.each([' ', '*', '_', 'a-', 'agente '])('is sought in a flood of %j', (piece) => {
    expect(read(`AGENTE:${piece.repeat(200_000)}!`).fault).toContain('cannot be read');
  });
});
