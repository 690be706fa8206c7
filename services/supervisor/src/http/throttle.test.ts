import { LIMITS } from '@reeve/contracts';
import { expect, test } from 'vitest';
import { Throttle } from './throttle';

const tooMany = (words) =>
  expect.objectContaining({ status: 429, message: expect.stringContaining(words) });

test('each name has its own requests, and has them again in the next second', () => {
  let now = 0;
  const throttle = new Throttle({ now: () => now });
  for (let count = 0; count < LIMITS.requestsPerSecond; count++) throttle.admit('ops')();

  now = 999;
  expect(() => throttle.admit('ops')).toThrow(tooMany('requests a second'));
  expect(() => throttle.admit('hooks')).not.toThrow();
  now = 1000;
  expect(() => throttle.admit('ops')).not.toThrow();
});

test('a request holds its place until it ends, and a refused one takes none', () => {
  let now = 0;
  const throttle = new Throttle({ now: () => (now += 10) });
  const [end] = Array.from({ length: LIMITS.openRequests }, () => throttle.admit('ops'));

  expect(() => throttle.admit('ops')).toThrow(tooMany('open requests'));
  expect(() => throttle.admit('hooks')).not.toThrow();
  end();
  expect(() => throttle.admit('ops')).not.toThrow();
  expect(() => throttle.admit('ops')).toThrow(tooMany('open requests'));
});
