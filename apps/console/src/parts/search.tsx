import type { ReactNode } from 'react';

interface Props {
  what: string;
  placeholder: string;
  /** Given what is typed, trimmed and in lower case. */
  onSearch: (words: string) => void;
}

export function Search({ what, placeholder, onSearch }: Props): ReactNode {
  return (
    <input
      type="search"
      aria-label={`Search ${what}`}
      placeholder={placeholder}
      onChange={({ target }) => onSearch(target.value.trim().toLowerCase())}
    />
  );
}
