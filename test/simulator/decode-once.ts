// A record is read a dozen times in a history. Parsing it each time would take a third of the simulation.
import { Log } from '../../libs/bus/src/log';

/** Much faster than `structuredClone`. A long number cannot change, so it is shared. */
function copy(value) {
  if (Array.isArray(value)) return value.map(copy);
  if (value?.constructor !== Object) return value;
  const copied = { ...value };
  for (const key in copied) if (typeof copied[key] === 'object') copied[key] = copy(copied[key]);
  return copied;
}

/** From now on, each log parses a stored message once. Each reader gets a copy. */
export function decodeOnce() {
  const { decode } = Log.prototype;
  const entries = new WeakMap();
  Log.prototype.decode = async function (packet) {
    // Fetching a blob takes requests, which faults may strike.
    if (packet.headers['Reeve-Ref']) return decode.call(this, packet);
    if (!entries.has(packet.data)) entries.set(packet.data, await decode.call(this, packet));
    const entry = entries.get(packet.data);
    // Services look at the team every ten seconds, and never change it.
    return entry.record.team && entry.record.version ? entry : copy(entry);
  };
}
