import Image from "next/image";
import Link from "next/link";

export default function Home() {
  return <Link href="/notes/first"><Image src="/logo.png" alt="Notes" width={16} height={16} /></Link>;
}
