import type { ComponentChildren, VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { useEffect, useRef } from 'preact/hooks';
import { visible } from '../format';
import { Name } from './name';

export interface Link {
  readonly label: string;
  readonly href: string;
}

interface PageProps {
  readonly title: string;
  /** The pages above this one. */
  readonly trail?: readonly Link[];
  /** Beside the title. */
  readonly badges?: ComponentChildren;
  readonly actions?: ComponentChildren;
  readonly children: ComponentChildren;
}

export function Page({ title, trail = [], badges, actions, children }: PageProps): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  const { wasPush } = useLocation() as { wasPush?: boolean };
  useEffect(() => {
    document.title = `${visible(title)} · Millrace`;
    if (!wasPush) return;
    // The link that led here is gone, and the keyboard's place with it.
    heading.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [title]);
  return (
    <>
      <div class="page-head">
        <div class="page-title">
          {trail.length > 0 && (
            <nav class="trail" aria-label="Pages above">
              {trail.map(({ label, href }) => (
                <a key={href} href={href}>
                  <Name text={label} />
                </a>
              ))}
            </nav>
          )}
          <div class="row">
            <h1 ref={heading} tabIndex={-1}>
              <Name text={title} />
            </h1>
            {badges}
          </div>
        </div>
        {actions && <div class="row">{actions}</div>}
      </div>
      {children}
    </>
  );
}

export function Tabs({ tabs, current }: { readonly tabs: readonly Link[]; readonly current: string }): VNode {
  return (
    <nav class="tabs" aria-label="Views">
      {tabs.map(({ label, href }) => (
        <a key={href} href={href} aria-current={href === current ? 'page' : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
}
