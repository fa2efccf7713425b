import { defineApi, type RequestOf, type ResponseInputOf } from '../schema/api';
import { array, explanation, int16, int32, nullableString, string, struct, uuid } from '../schema/fields';

const requestTopic = {
  name: nullableString({ default: null }),
  topicId: uuid(),
};

const responseTopic = {
  name: nullableString({ nullableSince: 6 }),
  topicId: uuid({ since: 6, ignorable: true }),
  errorCode: int16(),
  errorMessage: explanation({ since: 5, default: null, ignorable: true }),
};

export const deleteTopicsApi = defineApi({
  key: 20,
  name: 'DeleteTopics',
  minVersion: 1,
  maxVersion: 6,
  firstFlexibleVersion: 4,
  request: {
    topics: array(struct(requestTopic), { since: 6 }),
    topicNames: array(string(), { until: 5, ignorable: true }),
    timeoutMs: int32(),
  },
  response: {
    throttleTimeMs: int32(),
    responses: array(struct(responseTopic)),
  },
});

export type DeleteTopicsRequest = RequestOf<typeof deleteTopicsApi>;
export type DeleteTopicsResponseInput = ResponseInputOf<typeof deleteTopicsApi>;
