import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { Badge } from '../parts/badge';
import { paths } from '../paths';
import { useSession } from './session';
import { chooseTheme } from './theme';
import { useTheme } from './use-theme';

const SECTIONS = [
  { label: 'Overview', href: paths.overview(), pages: /^\/(?:brokers\/|$)/ },
  { label: 'Topics', href: paths.topics(), pages: /^\/topics/ },
  { label: 'Groups', href: paths.groups(), pages: /^\/group/ },
];

export function TopBar(): VNode {
  const { path } = useLocation();
  const { isReadOnly } = useSession();
  const otherTheme = useTheme() === 'dark' ? 'light' : 'dark';
  return (
    <header class="top-bar">
      <a class="skip-link" href="#main">
        Skip to the content
      </a>
      <a class="brand" href={paths.overview()} aria-label="Millrace">
        <svg viewBox="0 0 24 24" aria-hidden="true">
          <path d="M3 7q3-3 6 0t6 0 6 0M3 12.5q3-3 6 0t6 0 6 0M3 18q3-3 6 0t6 0 6 0" />
        </svg>
        <span>Millrace</span>
      </a>
      <nav aria-label="Sections">
        {SECTIONS.map(({ label, href, pages }) => (
          <a key={href} href={href} aria-current={pages.test(path) ? 'page' : undefined}>
            {label}
          </a>
        ))}
      </nav>
      <div class="top-bar-end">
        {isReadOnly && <Badge tone="warn">Read-only</Badge>}
        <button
          class="quiet icon"
          aria-label={`Use the ${otherTheme} theme`}
          title={`Use the ${otherTheme} theme`}
          onClick={() => chooseTheme(otherTheme)}
        >
          <svg viewBox="0 0 24 24" aria-hidden="true">
            <circle cx="12" cy="12" r="8" />
            <path d="M12 4a8 8 0 0 1 0 16z" fill="currentColor" />
          </svg>
        </button>
      </div>
    </header>
  );
}
