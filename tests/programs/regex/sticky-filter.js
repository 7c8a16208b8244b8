async () => {
  const token = /\s*(\w+|[<>=]+|"[^"]*")/y,
    tokens = [];
  for (let m; (m = token.exec('pay >= 500 and team = "R D"'));) tokens.push(m[1]);
  return tokens;
};
