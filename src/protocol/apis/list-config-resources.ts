import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, int16, int32, int8, string, struct } from '../schema/fields';

export const listConfigResourcesApi = defineApi({
  key: 74,
  name: 'ListConfigResources',
  minVersion: 0,
  maxVersion: 1,
  firstFlexibleVersion: 0,
  request: {
    resourceTypes: array(int8(), { since: 1 }),
  },
  response: {
    throttleTimeMs: int32(),
    errorCode: int16(),
    configResources: array(
      struct({ resourceName: string(), resourceType: int8({ since: 1, default: 16, ignorable: true }) }),
    ),
  },
});

export type ListConfigResourcesRequest = RequestOf<typeof listConfigResourcesApi>;
export type ListConfigResourcesResponseInput = ResponseInputOf<typeof listConfigResourcesApi>;
