import { appendFile, mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { defineHandler, defineTool, z } from 'reeve';

interface Article {
  title: string;
  text: string;
}

interface Invoice {
  id: string;
  customer: string;
  item: string;
  amount: number;
}

const DATA = join(import.meta.dirname, 'data');
const RECORDS = process.env.REEVE_HOME || join(import.meta.dirname, '.reeve');

const Credit = z.object({ invoice: z.string(), amount: z.number().positive() });
const CashierInputs = z.object({ sections: z.object({ Proposal: Credit }) });

async function readData<T>(file: string): Promise<T[]> {
  return JSON.parse(await readFile(join(DATA, file), 'utf8')) as T[];
}

export const tools = [
  defineTool({
    name: 'articles.search',
    description: 'The help articles that hold any of the keywords.',
    input: z.object({ keywords: z.array(z.string().min(1)) }),
    effect: 'read',
    async run({ keywords }) {
      const articles = await readData<Article>('articles.json');
      return articles.filter(({ title, text }) =>
        keywords.some((word) => `${title} ${text}`.toLowerCase().includes(word.toLowerCase())),
      );
    },
  }),
  defineTool({
    name: 'invoices.list',
    description: "A customer's invoices.",
    input: z.object({ customer: z.string().min(1).describe('Any part of its name') }),
    effect: 'read',
    async run({ customer }) {
      const invoices = await readData<Invoice>('invoices.json');
      return invoices.filter((invoice) =>
        invoice.customer.toLowerCase().includes(customer.toLowerCase()),
      );
    },
  }),
  defineTool({
    name: 'credits.issue',
    description: 'Credits an amount against an invoice.',
    input: Credit,
    effect: 'write',
    async run(credit, { idempotencyKey }) {
      const invoices = await readData<Invoice>('invoices.json');
      const billed = invoices.find(({ id }) => id === credit.invoice)?.amount ?? 0;
      if (credit.amount > billed) {
        throw new Error(`${credit.invoice} billed ${billed}, which is less than the credit.`);
      }
      await mkdir(RECORDS, { recursive: true });
      const line = JSON.stringify({ key: idempotencyKey, ...credit });
      await appendFile(join(RECORDS, 'credits.jsonl'), `${line}\n`);
      return credit;
    },
  }),
];

export const handlers = {
  /** Code and not a model, so that what is issued is exactly what the person approved. */
  issueCredit: defineHandler({ tools, output: Credit }, async ({ inputs }, { call }) => {
    const { Proposal: proposal } = CashierInputs.parse(inputs).sections;
    const { ref, value } = await call('credits.issue', proposal);
    return { output: value, evidenceRefs: [ref], confidence: 'high' };
  }),
};
