/** What a transport tells the connection that it carries. */
export interface Link {
  /** Counts what arrives, before anything parses or keeps it. */
  heard(bytes: number): void;
  /** Whether a whole message may be parsed. If not, the connection is lost. */
  admits(message: string): boolean;
  /** Ends the connection. `reason` follows the server's name in a sentence. */
  lose(reason: string): void;
}
