import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import type { Session } from '../../api/session';
import { asFailure, request } from '../calls';
import { visible } from '../format';
import { Badge } from '../parts/badge';
import { announce } from '../parts/notices';
import { paths } from '../paths';
import { Logo } from './logo';
import { useSession } from './session';
import { chooseTheme } from './theme';
import { useTheme } from './use-theme';

const SECTIONS = [
  { label: 'Overview', href: paths.overview(), pages: /^\/(?:brokers\/|$)/ },
  { label: 'Topics', href: paths.topics(), pages: /^\/topics/ },
  { label: 'Groups', href: paths.groups(), pages: /^\/group/ },
];

export function TopBar({ onSession }: { readonly onSession: (session: Session) => void }): VNode {
  const { path } = useLocation();
  const { isReadOnly, user, clusterAddresses } = useSession();
  const otherTheme = useTheme() === 'dark' ? 'light' : 'dark';
  const logOut = (): void =>
    void request<Session>('POST', '/api/logout', {}).then(onSession, (error: unknown) =>
      announce(`You are still logged in. ${asFailure(error).message}`),
    );
  return (
    <header class="top-bar">
      <a class="skip-link" href="#main" onClick={skipToContent}>
        Skip to the content
      </a>
      <a class="brand" href={paths.overview()} aria-label="Millrace">
        <Logo />
      </a>
      <nav aria-label="Sections">
        {SECTIONS.map(({ label, href, pages }) => (
          <a key={href} href={href} aria-current={pages.test(path) ? 'page' : undefined}>
            {label}
          </a>
        ))}
      </nav>
      <div class="top-bar-end">
        <ClusterAddress addresses={clusterAddresses} />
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
        {user !== null && (
          <button class="quiet icon" aria-label={`Log out ${visible(user)}`} title="Log out" onClick={logOut}>
            <span class="user-name minor">{visible(user)}</span>
            <svg viewBox="0 0 24 24" aria-hidden="true">
              <path d="M10 5H5v14h5M10 12h10M16 8l4 4-4 4" />
            </svg>
          </button>
        )}
      </div>
    </header>
  );
}

/** Following the link would add a step to the history, and a fragment to a URL that people share. */
function skipToContent(event: Event): void {
  event.preventDefault();
  document.getElementById('main')?.focus();
}

/** So that nobody takes one cluster's tab for another's. */
function ClusterAddress({ addresses }: { readonly addresses: readonly string[] }): VNode | null {
  const [first, ...others] = addresses;
  if (first === undefined) return null;
  return (
    <span class="cluster-address mono muted minor" title={`The cluster at ${addresses.join(', ')}`}>
      {first}
      {others.length > 0 && ` +${others.length}`}
    </span>
  );
}
