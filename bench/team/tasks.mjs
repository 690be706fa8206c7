// The work that every system is given: parallel parts, and a join of their outputs. It does nothing,
// so that only orchestration is measured. Plain JavaScript, so that no worker needs a compiler.

/** Brings an output to about 200 bytes of JSON. */
const FILLER = '.'.repeat(175);

export async function doPart(index) {
  return { index, text: FILLER };
}

export async function joinParts(parts) {
  const indexes = new Set(parts.map(({ index }) => index));
  return { joined: indexes.size, text: FILLER };
}
