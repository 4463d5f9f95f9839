import { useState } from "react";
import { queryClient } from "../api/answers";
import { setToken, useToken } from "../api/token";
import { forgetVisits } from "../home/visits";
import logo from "./logo.svg";

/** Nothing that one token was shown stays for the next. */
export function changeToken(token: string | null) {
  setToken(token);
  forgetVisits();
  void queryClient.resetQueries();
}

export function SignIn({ refusal }: { refusal: Error }) {
  const tried = useToken() !== null;
  const [text, setText] = useState("");
  const [malformed, setMalformed] = useState(false);
  const submit = () => {
    const token = text.trim().replace(/^Bearer\s+/i, "");
    const fitsHeader = /^[!-~]+$/.test(token);
    setMalformed(!fitsHeader);
    if (fitsHeader) changeToken(token);
  };
  return (
    <main className="sign-in">
      <form
        className="card"
        onSubmit={(event) => {
          event.preventDefault();
          submit();
        }}
      >
        <img src={logo} alt="" width={40} height={40} />
        <h1>Sign in to lineage-mesh</h1>
        <p className="muted">Paste a token with the read role. It is kept only until you close this tab.</p>
        <label htmlFor="token">Token</label>
        <input
          id="token"
          className="input"
          type="password"
          autoComplete="off"
          autoFocus
          required
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
        {(malformed || tried) && (
          <p className="bad" role="alert">
            {malformed ? "A token has only ASCII characters, and no spaces." : `Refused: ${refusal.message}`}
          </p>
        )}
        <button className="button primary">Sign in</button>
      </form>
    </main>
  );
}
