import dayjs from "dayjs";
import yaml from "js-yaml";
import jwt from "jsonwebtoken";
import Head from "next/head";

export function getServerSideProps({ req, query }) {
  const { sub, exp } = jwt.verify(req.cookies.token, process.env.JWT_SECRET);
  return { props: { email: sub, expires: exp, settings: yaml.dump(yaml.load(query.settings ?? "{}")) } };
}

export default function Account({ email, expires, settings }) {
  return (
    <main>
      <Head><title>{email}</title></Head>
      <time>{dayjs.unix(expires).format("YYYY-MM-DD HH:mm")}</time>
      <pre>{settings}</pre>
    </main>
  );
}
