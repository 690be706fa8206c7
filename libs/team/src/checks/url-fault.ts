interface Advice {
  example: string;
  /** The key that takes a secret's name instead. */
  secretsKey: string;
}

/** No message repeats the text, in case it holds a password. */
export function urlFault(
  key: string,
  text: string,
  { example, secretsKey }: Advice,
): string | undefined {
  const url = URL.parse(text);
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    return `"${key}" is not an http or https URL. Write one such as ${example}.`;
  }
  if (url.username !== '' || url.password !== '') {
    return `"${key}" holds a user or password. Remove them, and use "${secretsKey}".`;
  }
  return undefined;
}
