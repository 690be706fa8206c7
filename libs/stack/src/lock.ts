// One keeper for each directory. A lock is a numbered link to a keeper's socket, and holds for as
// long as that socket accepts connections. So the kernel releases it, and no process id is trusted.
// Only the highest lock counts. It is never removed, only succeeded, and making a link fails if
// its name is taken, so of all who find a lock dead just one succeeds it.
import { messageOf } from '@reeve/contracts';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { unusableDirectory } from './directory';

/** The limit on the path of a socket is 104 bytes on macOS and 108 on Linux. */
const LONGEST_SOCKET_PATH_BYTES = 100;
const NOBODY_LISTENS = ['ENOENT', 'ECONNREFUSED', 'ECONNRESET', 'ENOTSOCK'];

export interface DirectoryLock {
  server: Server;
  /** A child that inherits this descriptor holds the lock too, even after the keeper's death. */
  descriptor: number;
}

/** Locks the working directory, unless it has a keeper. */
export async function lockDirectory(): Promise<DirectoryLock | undefined> {
  const previous = locksIn('.');
  const latest = Math.max(0, ...previous);
  const keeper = await connectToLock('.', latest);
  if (keeper) {
    keeper.destroy();
    return undefined;
  }

  const socketName = `keeper-${process.pid}-${uniqueSuffix()}.sock`;
  const server = createServer({ allowHalfOpen: true }).listen(socketName);
  await once(server, 'listening');
  if (!takeLock(latest + 1, socketName)) {
    server.close();
    return undefined;
  }
  previous.forEach(removeLock);
  return { server, descriptor: descriptorOf(server) };
}

/** A connection to the directory's keeper, if it has one. */
export async function connectToKeeper(directory: string): Promise<Socket | undefined> {
  try {
    return await connectToLock(directory, latestLock(directory));
  } catch (error) {
    throw unusableDirectory(directory, messageOf(error));
  }
}

/** The process group of the directory's keeper, to tell a person. */
export function keeperGroup(directory: string): string | undefined {
  return readlinkSync(join(directory, nameOf(latestLock(directory)))).split('-')[1];
}

/** A keeper of an earlier release may hold a lock under this name. */
function nameOf(lock: number): string {
  return `claim-${lock}`;
}

function locksIn(directory: string): number[] {
  const names = existsSync(directory) ? readdirSync(directory) : [];
  return names.flatMap((name) => /^claim-(\d+)$/.exec(name)?.[1] ?? []).map(Number);
}

function latestLock(directory: string): number {
  return Math.max(0, ...locksIn(directory));
}

function takeLock(lock: number, socketName: string): boolean {
  try {
    symlinkSync(socketName, nameOf(lock));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw error;
  }
  // A slow contender can find the name free because later keepers have already cleared it away.
  return latestLock('.') === lock;
}

function removeLock(lock: number): void {
  try {
    rmSync(readlinkSync(nameOf(lock)), { force: true });
  } catch {
    // Copying the directory may have turned the link into a file.
  }
  rmSync(nameOf(lock), { force: true });
}

async function connectToLock(directory: string, lock: number): Promise<Socket | undefined> {
  const path = join(directory, nameOf(lock));
  if (Buffer.byteLength(path) <= LONGEST_SOCKET_PATH_BYTES) return connectTo(path);

  const shortcut = `/tmp/reeve-${uniqueSuffix()}`;
  symlinkSync(path, shortcut);
  return connectTo(shortcut).finally(() => rmSync(shortcut));
}

async function connectTo(path: string): Promise<Socket | undefined> {
  const socket = connect(path);
  try {
    await once(socket, 'connect');
    return socket;
  } catch (error) {
    if (NOBODY_LISTENS.includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

function uniqueSuffix(): string {
  return randomBytes(8).toString('hex');
}

/** Node has no public way to ask for this. */
function descriptorOf(server: Server): number {
  return (server as Server & { _handle: { fd: number } })._handle.fd;
}
