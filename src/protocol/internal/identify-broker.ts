import { string } from '../schema/fields';
import { caller, defineInternalApi } from './internal-api';

/** Asks which process listens at an address. The answer is empty for a caller from another cluster. */
export const identifyBrokerApi = defineInternalApi(0, 'IdentifyBroker', { caller }, { incarnationId: string() });
