<?xml version="1.0" encoding="UTF-8"?>
<updates>
  <update type="security">
    <id>A:1</id>
    <pkglist><collection>
      <package name="agent" version="2"><reboot_suggested>True</reboot_suggested></package>
      <package name="agent-docs" version="2"><reboot_suggested>False</reboot_suggested></package>
    </collection></pkglist>
  </update>
  <update type="security">
    <id>A:2</id>
    <reboot_suggested>true</reboot_suggested>
    <pkglist><collection><package name="whole" version="2"/></collection></pkglist>
  </update>
  <update type="security">
    <id>A:3</id>
    <description>No &lt;reboot_suggested&gt; here.</description>
    <pkglist><collection><package name="plain" version="2"/><package name="empty" version="2"><reboot_suggested/></package></collection></pkglist>
  </update>
</updates>
