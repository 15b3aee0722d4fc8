export const JWT_ALGORITHMS = [
  "auto",
  "HS256",
  "RS256",
  "RS384",
  "RS512",
  "PS256",
  "PS384",
  "PS512",
  "ES256",
  "ES384",
  "ES512",
  "EdDSA",
] as const;

export interface TokenSettings {
  readonly jwtSecret: string;
  readonly jwtPublicKey: string;
  readonly jwksUrl: string;
  readonly jwtAlgorithm: (typeof JWT_ALGORITHMS)[number];
  readonly jwtIssuer: string;
  readonly jwtAudience: string;
}

export function hasTokens({ jwtSecret, jwtPublicKey, jwksUrl }: TokenSettings): boolean {
  return Boolean(jwtSecret || jwtPublicKey || jwksUrl);
}
