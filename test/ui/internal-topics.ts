/** The kit creates these before it stops a broker, on every broker. With these, broker 1 alone has them. */
export const COORDINATORS_ON_BROKER_1 = ['__consumer_offsets', '__transaction_state'].map((topic) => ({
  topic,
  replicaAssignment: [[1], [1], [1]],
}));
