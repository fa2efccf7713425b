import type { Api, RequestOf, ResponseInputOf } from '../../../protocol/schema/api';
import type { Rights } from '../rights';

/** What a request needs as a whole. Its handler may check the topics in it as well. */
export interface Gate<A extends Api = Api> {
  readonly api: A;
  /** The reply for a caller who may not pass. */
  refusalOf(rights: Rights, request: RequestOf<A>, version: number): ResponseInputOf<A> | undefined;
}

export function gate<A extends Api>(api: A, refusalOf: Gate<A>['refusalOf']): Gate {
  return { api, refusalOf };
}
