import type { ExchangeUsage as Usage } from "../host/types";

export const tokens = ({ input, output }: Usage) =>
  `${input.toLocaleString("en")} tokens in, ${output.toLocaleString("en")} out`;

export const isoTime = (milliseconds: number) => new Date(milliseconds).toISOString();
