import { ErrorCode } from '../../protocol/error-codes';
import { fetchImageApi, WRONG_FEED_KEY } from '../../protocol/internal/fetch-image';
import { identifyBrokerApi } from '../../protocol/internal/identify-broker';
import type { Fields, InputOf } from '../../protocol/schema/fields';
import { simpleRoute, type Route } from '../../rpc/route';
import { alterCredentialsCall, alterQuotasCall, createAclsCall, deleteAclsCall } from './calls/access-calls';
import {
  alterConfigsCall,
  createPartitionsCall,
  createTopicsCall,
  deleteTopicsCall,
  electLeadersCall,
  reassignPartitionsCall,
} from './calls/admin-calls';
import {
  allocateProducerIdsCall,
  alterIsrsCall,
  confirmDeletionCall,
  prepareStopCall,
  reportReplicasCall,
} from './calls/broker-calls';
import type { ControllerCall } from './calls/controller-call';
import type { Office } from './office';

interface InternalParts {
  readonly clusterId: string;
  readonly listenerName: string;
  readonly incarnationId: string;
  opensFeed(shownKey: string): boolean;
  /** Undefined unless this broker is the controller. */
  office(): Office | undefined;
}

function officeFor(parts: InternalParts, caller: { clusterId: string }): Office | ErrorCode {
  if (caller.clusterId !== parts.clusterId) return ErrorCode.INCONSISTENT_CLUSTER_ID;
  return parts.office() ?? ErrorCode.NOT_CONTROLLER;
}

function callRoute<In extends Fields, Out extends Fields, Input extends InputOf<In>, Output>(
  parts: InternalParts,
  call: ControllerCall<In, Out, Input, Output>,
): Route<typeof call.api> {
  return {
    api: call.api,
    // One connection carries the calls of all a broker's clients, and the controller can join those that wait together.
    overlaps: true,
    handle(request, exchange) {
      const office = officeFor(parts, request.caller);
      const input = call.decodeInput(request.input);
      if (typeof office === 'number') exchange.reply({ errorCode: office });
      else if (input === undefined) exchange.reply({ errorCode: ErrorCode.INVALID_REQUEST });
      else {
        exchange.overlap();
        void office.attempt(call, input).then((attempt) => {
          if (attempt.fate !== 'answered') exchange.reply({ errorCode: ErrorCode.NOT_CONTROLLER });
          else exchange.reply({ position: attempt.position, output: call.encodeOutput(attempt.output) });
        });
      }
    },
  };
}

export function onlyOn(listenerName: string, route: Route): Route {
  return {
    ...route,
    handle(request, exchange) {
      if (exchange.listenerName === listenerName) route.handle(request, exchange);
      else exchange.hangUp(`${route.api.name} is served only on the inter-broker listener, ${listenerName}`);
    },
  };
}

/** What brokers ask each other. ApiVersions doesn't list these. */
export function internalRoutes(parts: InternalParts): Route[] {
  const fetchImage: Route<typeof fetchImageApi> = {
    api: fetchImageApi,
    handle(request, exchange) {
      const office = officeFor(parts, request.caller);
      if (typeof office === 'number') exchange.reply({ errorCode: office });
      else if (!parts.opensFeed(request.feedKey)) exchange.reply({ errorCode: WRONG_FEED_KEY });
      else void office.feed.answer(request, exchange);
    },
  };
  const routes: Route[] = [
    simpleRoute(identifyBrokerApi, ({ caller }) => ({
      incarnationId: caller.clusterId === parts.clusterId ? parts.incarnationId : '',
    })),
    fetchImage,
    callRoute(parts, createTopicsCall),
    callRoute(parts, deleteTopicsCall),
    callRoute(parts, createPartitionsCall),
    callRoute(parts, alterConfigsCall),
    callRoute(parts, electLeadersCall),
    callRoute(parts, reassignPartitionsCall),
    callRoute(parts, createAclsCall),
    callRoute(parts, deleteAclsCall),
    callRoute(parts, alterCredentialsCall),
    callRoute(parts, alterQuotasCall),
    callRoute(parts, alterIsrsCall),
    callRoute(parts, reportReplicasCall),
    callRoute(parts, prepareStopCall),
    callRoute(parts, confirmDeletionCall),
    callRoute(parts, allocateProducerIdsCall),
  ];
  return routes.map((route) => onlyOn(parts.listenerName, route));
}
