import type { ImageSource } from '../../metadata/cluster-image';
import type { Clock } from '../../ports/clock';
import type { fetchApi, FetchRequest } from '../../protocol/apis/fetch';
import type { Exchange } from '../../rpc/route';
import type { Rights } from '../authorization/rights';
import type { FetchReplyBuilder } from './fetch-reply';
import type { ReadRules } from './partition-read';

/** One Fetch request, and what it takes to answer it. */
export interface FetchCall extends ReadRules {
  readonly request: FetchRequest;
  readonly exchange: Exchange<typeof fetchApi>;
  readonly rights: Rights;
  /** The request's limit, or the broker's where that is lower. */
  readonly maxBytes: number;
  readonly cluster: ImageSource;
  readonly replies: FetchReplyBuilder;
  readonly clock: Clock;
}
