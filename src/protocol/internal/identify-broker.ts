import { int16, string } from '../schema/fields';
import { caller, defineInternalApi } from './internal-api';

/** Asks which process listens at an address. The answer is empty for a caller from another cluster. */
export const identifyBrokerApi = defineInternalApi(
  0,
  'IdentifyBroker',
  { caller },
  { errorCode: int16(), incarnationId: string() },
);
