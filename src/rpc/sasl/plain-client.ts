import { passwordFrom, type ClientMechanism, type PasswordCredentials, type Provider } from './client-mechanism';

/** RFC 4616. */
export function plainMechanism(credentials: Provider<PasswordCredentials>): ClientMechanism {
  return {
    name: 'PLAIN',
    start() {
      let isSent = false;
      return {
        async step() {
          if (isSent) return undefined;
          isSent = true;
          const { username, password } = await passwordFrom(credentials);
          return Buffer.from(`\0${username}\0${password}`);
        },
      };
    },
  };
}
