import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Session } from '../../api/session';

export const SessionContext = createContext<Session>({
  needsLogin: false,
  user: null,
  isReadOnly: true,
  clusterAddresses: [],
});

export function useSession(): Session {
  return useContext(SessionContext);
}
