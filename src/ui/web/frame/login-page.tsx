import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Credentials, Session } from '../../api/session';
import { asFailure, request } from '../calls';
import { Field } from '../parts/field';
import { Logo } from './logo';

/** What is shown in the place of the whole console. */
export function Doorway({ children }: { readonly children: ComponentChildren }): VNode {
  return (
    <main class="doorway">
      <h1 class="brand">
        <Logo />
      </h1>
      <div class="card">{children}</div>
    </main>
  );
}

interface LoginPageProps {
  /** The console was in use until now. */
  readonly hasEnded: boolean;
  readonly lastUser: string | null;
  readonly onSession: (session: Session) => void;
}

export function LoginPage({ hasEnded, lastUser, onSession }: LoginPageProps): VNode {
  const [name, setName] = useState(lastUser ?? '');
  const [password, setPassword] = useState('');
  const [isBusy, setBusy] = useState(false);
  const [problem, setProblem] = useState<string>();
  const nameInput = useRef<HTMLInputElement>(null);
  const passwordInput = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    document.title = 'Log in · Millrace';
    (lastUser === null ? nameInput : passwordInput).current?.focus();
  }, []);

  const logIn = async (): Promise<void> => {
    setBusy(true);
    setProblem(undefined);
    try {
      await request('POST', '/api/login', { name, password } satisfies Credentials);
      const session = await request<Session>('GET', '/api/session');
      if (session.needsLogin) throw new Error("The browser didn't keep the login. Allow cookies for this site.");
      onSession(session);
    } catch (error) {
      setProblem(asFailure(error).message);
      setPassword('');
      setBusy(false);
      passwordInput.current?.focus();
    }
  };
  return (
    <Doorway>
      <form
        class="stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (!isBusy) void logIn();
        }}
      >
        <h2>Log in to the console</h2>
        {hasEnded && problem === undefined && (
          <p class="banner info" role="status">
            Your login has ended. Log in to go on.
          </p>
        )}
        <Field label="Name">
          <input
            ref={nameInput}
            name="username"
            autocomplete="username"
            autocapitalize="none"
            spellcheck={false}
            required
            value={name}
            onInput={({ currentTarget }) => setName(currentTarget.value)}
          />
        </Field>
        <Field label="Password">
          <input
            ref={passwordInput}
            name="password"
            type="password"
            autocomplete="current-password"
            required
            value={password}
            onInput={({ currentTarget }) => setPassword(currentTarget.value)}
          />
        </Field>
        {problem !== undefined && (
          <p class="banner bad" role="alert">
            {problem}
          </p>
        )}
        <button class="primary" disabled={isBusy}>
          {isBusy && <span class="spinner" />}
          Log in
        </button>
      </form>
    </Doorway>
  );
}
