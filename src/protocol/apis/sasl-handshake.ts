import { defineApi, type RequestOf } from '../schema/api';
import { array, int16, string } from '../schema/fields';

/** After version 0 the tokens travel in frames with no header, and after version 1 in SaslAuthenticate. */
export const saslHandshakeApi = defineApi({
  key: 17,
  name: 'SaslHandshake',
  minVersion: 0,
  maxVersion: 1,
  firstFlexibleVersion: Infinity,
  request: {
    mechanism: string(),
  },
  response: {
    errorCode: int16(),
    mechanisms: array(string()),
  },
});

export type SaslHandshakeRequest = RequestOf<typeof saslHandshakeApi>;
