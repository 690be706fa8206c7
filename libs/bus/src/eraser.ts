import type { LogPlace, Wire } from './wire';

/** Erases a key's records, but none that were stored after the eraser was made. */
export type Eraser = (key: string) => Promise<void>;

export async function eraserOf(wire: Wire, { stream, subject }: LogPlace): Promise<Eraser> {
  const { last: end } = await wire.extentOf(stream);
  return (key) => wire.purge(stream, `${subject}.${key}`, end);
}
