import { LIMITS } from '@reeve/contracts';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { escapeTemplates, expand, expandText, TemplateError, templatesIn } from './templates';

const check = (property) => fc.assert(property, { seed: 1, numRuns: 500 });

/** Text that is mostly syntax, ours and that of `String.replace`. */
const syntax = fc.string({
  unit: fc.constantFrom(...'{{ }} { } \\ {{a}} {{b}} a . [0] [] $& $1 é \n'.split(' '), ' '),
});
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(syntax, fc.integer(), fc.boolean(), fc.constant(null)),
    fc.array(tie('json'), { maxLength: 3 }),
    fc.dictionary(syntax, tie('json'), { maxKeys: 3, noNullPrototype: true }),
  ),
}));

describe('a template', () => {
  const prose = fc.stringMatching(/^[^{}\\]*$/);
  const part = fc.record({
    before: prose,
    name: fc.constantFrom('a', 'b'),
    space: fc.constantFrom('', ' '),
    isEscaped: fc.boolean(),
  });

  it('puts each value in its place, and reads none of them as syntax', () => {
    check(
      fc.property(fc.array(part), fc.record({ a: json, b: json }), (parts, scope) => {
        let [text, expected] = ['', ''];
        for (const { before, name, space, isEscaped } of parts) {
          const template = `{{${space}${name}${space}}}`;
          const value = typeof scope[name] === 'string' ? scope[name] : JSON.stringify(scope[name]);
          text += before + (isEscaped ? '\\' : '') + template;
          expected += before + (isEscaped ? template : value);
        }
        expect(expandText(text, scope)).toBe(expected);
        expect(templatesIn(text)).toEqual(parts.filter((p) => !p.isEscaped).map((p) => p.name));
      }),
    );
  });

  it('that stands alone gives the value at its path, in either spelling', () => {
    const step = fc.oneof(fc.nat(3), fc.constantFrom('a', 'длина', 'length', 'constructor'));
    check(
      fc.property(fc.array(step), json, (steps, value) => {
        const wrap = (inner, step) =>
          typeof step === 'number' ? [...Array(step).fill(0), inner] : { [step]: inner };
        const scope = { input: steps.reduceRight(wrap, value) };
        const dotted = steps.map((step) => `.${step}`);
        const bracketed = steps.map((step) =>
          typeof step === 'number' ? `[${step}]` : `.${step}`,
        );
        for (const path of [dotted, bracketed]) {
          expect(expand({ x: [`{{input${path.join('')}}}`] }, scope)).toEqual({ x: [value] });
        }
      }),
    );
  });

  it('is text again once it is escaped', () => {
    check(
      fc.property(json, (value) => {
        const escaped = escapeTemplates(value);
        expect(templatesIn(escaped)).toEqual([]);
        expect(expand(escaped, {})).toEqual(value);
      }),
    );
  });

  it('fails only with its own error, for a path that the checks were shown', () => {
    check(
      fc.property(json, json, (value, a) => {
        try {
          expand(value, { a });
        } catch (error) {
          expect(error).toBeInstanceOf(TemplateError);
          const named = templatesIn(value).filter((path) => error.message.includes(`{{${path}}}`));
          expect(named).not.toEqual([]);
        }
      }),
    );
  });

  // Long enough that a parser of quadratic cost would stall the suite.
  it.each(['{', '{{', '{{a', '{{ ', '\\', '\\{{', '}}', '{{a}'])(
    'is sought in a flood of %j',
    (piece) => {
      const text = `${piece.repeat(500_000)}.`;
      expect(expand(text, {}) === text).toBe(true);
    },
  );

  it.each(['{{input}}', '{{input.text}}', 'Read {{input.text}}'])(
    'cannot multiply a value past the limit as many copies of %j',
    (template) => {
      const scope = { input: { text: 'x'.repeat(LIMITS.valueBytes / 16) } };
      expect(expand(Array(15).fill(template), scope)).toHaveLength(15);
      expect(() => expand(Array(17).fill(template), scope)).toThrow(TemplateError);
    },
  );
});
