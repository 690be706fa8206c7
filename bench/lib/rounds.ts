/**
 * Gives each name's trials. The names take turns, and every other round goes backwards, so that a
 * machine that drifts favours none of them.
 */
export async function interleave<Name extends string, Trial>(
  names: readonly Name[],
  rounds: number,
  runTrial: (name: Name) => Promise<Trial>,
): Promise<Record<Name, Trial[]>> {
  const trials = {} as Record<Name, Trial[]>;
  for (let round = 1; round <= rounds; round++) {
    for (const name of round % 2 === 1 ? names : names.toReversed()) {
      console.error(`Round ${round} of ${rounds}: ${name}`);
      (trials[name] ??= []).push(await runTrial(name));
    }
  }
  return trials;
}
