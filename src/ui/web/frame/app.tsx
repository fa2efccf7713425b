import './app.css';
import type { VNode } from 'preact';
import { LocationProvider } from 'preact-iso/router';
import { useEffect, useState } from 'preact/hooks';
import type { Session } from '../../api/session';
import { asFailure, LOGIN_LOST, request, type CallFailure } from '../calls';
import { Notices } from '../parts/notices';
import { Failed, Loading } from '../parts/states';
import { CurrentPage } from './current-page';
import { Doorway, LoginPage } from './login-page';
import { SessionContext } from './session';
import { TopBar } from './top-bar';

export function App(): VNode {
  const [session, setSession] = useState<Session>();
  const [failure, setFailure] = useState<CallFailure>();
  const [isLoginLost, setLoginLost] = useState(false);
  const takeSession = (next: Session): void => {
    setSession(next);
    setLoginLost(false);
  };
  const load = (): void => {
    setFailure(undefined);
    request<Session>('GET', '/api/session', undefined, new AbortController().signal).then(
      takeSession,
      (error: unknown) => setFailure(asFailure(error)),
    );
  };
  useEffect(() => {
    const lose = (): void => setLoginLost(true);
    addEventListener(LOGIN_LOST, lose);
    load();
    return () => removeEventListener(LOGIN_LOST, lose);
  }, []);

  if (failure !== undefined) {
    return (
      <Doorway>
        <Failed failure={failure} retry={load} />
      </Doorway>
    );
  }
  if (session === undefined) {
    return (
      <main>
        <Loading />
      </main>
    );
  }
  // The URL stays as it is, so that a login leads to the page that was asked for.
  if (session.needsLogin || isLoginLost) {
    return <LoginPage hasEnded={!session.needsLogin} lastUser={session.user} onSession={takeSession} />;
  }
  return (
    <SessionContext.Provider value={session}>
      <LocationProvider scope={/^\/(?!api\/)/}>
        <TopBar onSession={takeSession} />
        <main id="main" tabIndex={-1}>
          <CurrentPage />
        </main>
        <Notices />
      </LocationProvider>
    </SessionContext.Provider>
  );
}
