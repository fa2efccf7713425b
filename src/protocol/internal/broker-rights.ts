/** For the log of a broker whose requests another turns away. */
export const BROKER_RIGHTS_ADVICE =
  "List the brokers' principal in super.users on every broker, or give it an ACL for CLUSTER_ACTION on the cluster";
