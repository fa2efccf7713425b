import type { VNode } from 'preact';
import { LocationProvider } from 'preact-iso/router';
import { useEffect, useState } from 'preact/hooks';
import type { Session } from '../../api/session';
import { request } from '../calls';
import { Notices } from '../parts/notices';
import { CurrentPage } from './current-page';
import { SessionContext } from './session';
import { TopBar } from './top-bar';

export function App(): VNode | null {
  const [session, setSession] = useState<Session>();
  useEffect(() => void request<Session>('GET', '/api/session').then(setSession), []);
  if (session === undefined) return null;
  return (
    <SessionContext.Provider value={session}>
      <LocationProvider scope={/^\/(?!api\/)/}>
        <TopBar />
        <main id="main" tabIndex={-1}>
          <CurrentPage />
        </main>
        <Notices />
      </LocationProvider>
    </SessionContext.Provider>
  );
}
