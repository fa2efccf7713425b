import type { Jwt } from '../../ports/jwt';

export const systemJwt: Jwt = {
  readKeys: async (text) => (await import('./jose-keys')).joseKeys(text),
};
