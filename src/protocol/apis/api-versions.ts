import { defineApi, type RequestOf, type ResponseInputOf, type ResponseOf } from '../schema/api';
import { array, boolean, int16, int32, int64, string, struct } from '../schema/fields';

const apiKey = {
  apiKey: int16(),
  minVersion: int16(),
  maxVersion: int16(),
};

const supportedFeature = {
  name: string(),
  minVersion: int16(),
  maxVersion: int16(),
};

const finalizedFeature = {
  name: string(),
  maxVersionLevel: int16(),
  minVersionLevel: int16(),
};

export const apiVersionsApi = defineApi({
  key: 18,
  name: 'ApiVersions',
  minVersion: 0,
  maxVersion: 4,
  firstFlexibleVersion: 3,
  request: {
    clientSoftwareName: string({ since: 3, ignorable: true }),
    clientSoftwareVersion: string({ since: 3, ignorable: true }),
  },
  response: {
    errorCode: int16(),
    apiKeys: array(struct(apiKey)),
    throttleTimeMs: int32({ since: 1, ignorable: true }),
    supportedFeatures: array(struct(supportedFeature), { since: 3, tag: 0, ignorable: true }),
    finalizedFeaturesEpoch: int64({ since: 3, tag: 1, default: -1, ignorable: true }),
    finalizedFeatures: array(struct(finalizedFeature), { since: 3, tag: 2, ignorable: true }),
    zkMigrationReady: boolean({ since: 3, tag: 3, ignorable: true }),
  },
});

export type ApiVersionsRequest = RequestOf<typeof apiVersionsApi>;
export type ApiVersionsResponse = ResponseOf<typeof apiVersionsApi>;
export type ApiVersionsResponseInput = ResponseInputOf<typeof apiVersionsApi>;
