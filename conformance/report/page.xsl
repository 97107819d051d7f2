<!-- report.html, from the model that html.cpp makes. The page needs no script and no other file. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
<xsl:output method="html" encoding="utf-8" indent="no" doctype-system="about:legacy-compat"/>
<xsl:key name="rule" match="/page/topic/rule" use="@id"/>
<!-- Further results of a cause are folded, so that the next cause is in sight. -->
<xsl:variable name="entries-shown" select="10"/>
<xsl:variable name="side-by-side" select="count(/page/run) > 1"/>

<xsl:template match="/page">
<html lang="en">
<head>
  <title>ibconform: <xsl:call-template name="targets"/></title>
  <meta name="viewport" content="width=device-width"/>
  <style>
body { font: 15px/1.45 system-ui, sans-serif; max-width: 72em; margin: 1em auto; padding: 0 1em; color: #1c2128; background: white; overflow-wrap: anywhere }
h1 { margin: .6em 0 .3em; padding: .4em .6em; border-radius: 6px; font-size: 170% }
h1.green { background: #d3f3dc } h1.red { background: #c62828; color: white }
h2 { border-bottom: 1px solid #d0d7de; margin-top: 1.4em } h3 { margin: 1em 0 .3em; font-size: 100% } h4 { margin: .8em 0 0 } p, ul { margin: .4em 0 }
table { border-collapse: collapse; margin: .5em 0 } th, td { border: 1px solid #d0d7de; padding: .15em .7em; text-align: left; overflow-wrap: normal }
.fields td, .note, code, pre { font: 13px/1.45 monospace } .fields td, .note { white-space: pre-wrap; overflow-wrap: anywhere }
pre { margin: .5em 0; padding: .5em; background: #f6f8fa; overflow-x: auto }
.quiet { color: #59636e; font-size: 90%; font-weight: normal } .wide { overflow-x: auto } .rule { margin: 1em 0 } label { margin-right: 1em; white-space: nowrap }
.test { margin: .15em 0 } div.test { padding-left: 1.06em } summary { cursor: pointer } .topic > summary { font-weight: bold; margin: .4em 0 }
.body { border-left: 3px solid #d0d7de; margin: .4em 0 1em .3em; padding-left: .8em }
b { display: inline-block; min-width: 7.5em; margin-right: .5em; border-radius: 3px; text-align: center; font-size: 85%; background: #eaeef2 }
b.pass { background: #d3f3dc } b.fail { background: #c62828; color: white } b.warn { background: #ffe08a }
b.inconclusive, b.error { background: #6f42c1; color: white }
svg { font: 12px monospace } svg path { stroke: #1c2128; fill: none } svg .life { stroke: #d0d7de }
svg .lane { text-anchor: middle; font-weight: bold } svg .time { fill: #59636e }
main .test, main .rule, main .topic { display: none }
<xsl:for-each select="kind">body:has(#<xsl:value-of select="."/>:checked) main .has-<xsl:value-of select="."/> { display: block }
</xsl:for-each>
  </style>
</head>
<body>
  <xsl:apply-templates select="run"/>
  <h2>The rules, and their tests</h2>
  <xsl:if test="$side-by-side"><p>Verdicts, from the left: <xsl:call-template name="targets"/>.</p></xsl:if>
  <p>Show: <xsl:for-each select="kind">
    <label><input type="checkbox" id="{.}" checked="checked"/><xsl:value-of select="concat(' ', .)"/></label>
    <xsl:text> </xsl:text>
  </xsl:for-each></p>
  <main><xsl:apply-templates select="topic"/></main>
  <p class="quiet">Sections are those of IBA volume 1. This is no IBTA certification.</p>
</body>
</html>
</xsl:template>

<xsl:template name="targets">
  <xsl:for-each select="/page/run">
    <xsl:if test="position() > 1">, </xsl:if><xsl:value-of select="@target"/>
  </xsl:for-each>
</xsl:template>

<!-- One run: its verdict, its groups of results, and what ran -->

<xsl:template match="run">
  <h1 class="{@colour}"><xsl:value-of select="@verdict"/></h1>
  <p><xsl:value-of select="concat(@target, ': ', @totals, '; seed ', @seed, '.')"/></p>
  <xsl:if test="@objection"><p class="note"><b class="error">stopped</b><xsl:value-of select="@objection"/></p></xsl:if>
  <xsl:if test="@advice"><p><xsl:value-of select="@advice"/></p></xsl:if>
  <xsl:for-each select="group">
    <section class="group">
      <h2><xsl:value-of select="concat(@heading, ' (', count(cause/entry), ')')"/></h2>
      <xsl:for-each select="cause">
        <h3><xsl:value-of select="@name"/></h3>
        <xsl:apply-templates select="entry[$entries-shown >= position()]"/>
        <xsl:if test="count(entry) > $entries-shown">
          <details><summary><xsl:value-of select="count(entry) - $entries-shown"/> more</summary>
            <xsl:apply-templates select="entry[position() > $entries-shown]"/>
          </details>
        </xsl:if>
      </xsl:for-each>
    </section>
  </xsl:for-each>
  <h2>What ran</h2>
  <xsl:variable name="occurs" select="area/count[. > 0]/@of"/>
  <div class="wide"><table>
    <tr><th>Area</th><xsl:for-each select="area[1]/count[@of = $occurs]"><th><xsl:value-of select="@of"/></th></xsl:for-each></tr>
    <xsl:for-each select="area">
      <tr><td><xsl:value-of select="@name"/></td><xsl:for-each select="count[@of = $occurs]"><td><xsl:value-of select="self::*[. > 0]"/></td></xsl:for-each></tr>
    </xsl:for-each>
  </table></div>
  <xsl:variable name="files" select="fact[starts-with(@name, 'library ') or starts-with(@name, 'module ')]"/>
  <xsl:apply-templates select="fact[not(@name = $files/@name)]"/>
  <xsl:if test="$files"><details><summary>Libraries and modules</summary><xsl:apply-templates select="$files"/></details></xsl:if>
</xsl:template>

<xsl:template match="fact"><div class="quiet"><xsl:value-of select="concat(@name, ': ', .)"/></div></xsl:template>

<xsl:template match="entry" mode="line">
  <b class="{@verdict}"><xsl:value-of select="@verdict"/></b><code><xsl:value-of select="@id"/></code>
  <xsl:if test="@result != @verdict"><span class="quiet"><xsl:value-of select="concat(' ', @result)"/></span></xsl:if>
</xsl:template>

<xsl:template match="entry[not(*[node() or @*])]"><div class="test"><xsl:apply-templates select="." mode="line"/></div></xsl:template>

<xsl:template match="entry">
  <details class="test">
    <xsl:if test="@open"><xsl:attribute name="open">open</xsl:attribute></xsl:if>
    <summary><xsl:apply-templates select="." mode="line"/></summary>
    <div class="body"><xsl:apply-templates select="*"/></div>
  </details>
</xsl:template>

<!-- What is told of one result -->

<!-- A backtrace or a log keeps its lines, and scrolls on a narrow screen. -->
<xsl:template match="message | difference/@actual">
  <xsl:choose>
    <xsl:when test="contains(., '&#10;')"><pre><xsl:value-of select="."/></pre></xsl:when>
    <xsl:otherwise><p><xsl:value-of select="."/></p></xsl:otherwise>
  </xsl:choose>
</xsl:template>
<xsl:template match="note"><p class="note"><xsl:value-of select="."/></p></xsl:template>
<xsl:template match="replay"><p>Replay: <code><xsl:value-of select="."/></code></p></xsl:template>
<!-- The "./" keeps a path from a foreign report from being read as a script's address. -->
<xsl:template match="capture"><p>Capture: <a href="./{.}"><xsl:value-of select="."/></a></p></xsl:template>

<xsl:template match="finding">
  <h4>Did not hold: <xsl:value-of select="@check"/></h4>
  <xsl:apply-templates select="difference[not(@field or @expected)]/@actual"/>
  <xsl:if test="difference[@field or @expected]">
    <table class="fields">
      <tr><th>Field</th><th>Expected</th><th>Actual</th></tr>
      <xsl:for-each select="difference[@field or @expected]">
        <tr><td><xsl:value-of select="@field"/></td><td><xsl:value-of select="@expected"/></td><td><xsl:value-of select="@actual"/></td></tr>
      </xsl:for-each>
    </table>
  </xsl:if>
  <xsl:if test="not(preceding-sibling::finding[1]/@rule = @rule)">
    <xsl:apply-templates select="key('rule', @rule)" mode="text"/>
  </xsl:if>
  <xsl:if test="@source"><p class="quiet">Checked at <xsl:value-of select="@source"/></p></xsl:if>
</xsl:template>

<xsl:template match="exchange">
  <xsl:variable name="height" select="26 * count(step) + 38"/>
  <details><summary>The packets that led up to it</summary><div class="wide"><svg width="{300 + 250 * count(lane)}" height="{$height}" role="img" aria-label="Packets">
    <xsl:for-each select="lane">
      <text x="{250 * position() - 100}" y="14" class="lane"><xsl:value-of select="."/></text>
      <path class="life" d="M{250 * position() - 100} 20V{$height}"/>
    </xsl:for-each>
    <xsl:for-each select="step">
      <xsl:variable name="y" select="26 * position() + 26"/>
      <xsl:variable name="from" select="150 + 250 * @from"/>
      <xsl:variable name="to" select="150 + 250 * @to"/>
      <xsl:variable name="rightwards" select="number($to > $from)"/>
      <xsl:variable name="barb" select="8 - 16 * $rightwards"/>
      <text x="0" y="{$y}" class="time"><xsl:value-of select="@seconds"/></text>
      <path d="M{$from} {$y}H{$to}m{$barb} -4L{$to} {$y}l{$barb} 4"/>
      <text x="{$to + ($from - $to) * $rightwards + 10}" y="{$y - 5}"><xsl:value-of select="."/></text>
    </xsl:for-each>
  </svg></div></details>
</xsl:template>

<!-- The rules -->

<xsl:template match="topic">
  <details class="topic{@has}">
    <summary><xsl:value-of select="@title"/>
      <span class="quiet"><xsl:value-of select="concat(': ', count(rule[@judged]), ' of ', count(rule), ' rules judged')"/></span>
    </summary>
    <xsl:for-each select="rule[@has]">
      <div class="rule{@has}">
        <xsl:apply-templates select="." mode="text"/>
        <xsl:apply-templates select="row | untested"/>
      </div>
    </xsl:for-each>
  </details>
</xsl:template>

<xsl:template match="rule" mode="text">
  <p><xsl:value-of select="concat(@text, ' ')"/>
    <span class="quiet"><code><xsl:value-of select="@id"/></code>
      <xsl:if test="@citation"> (<xsl:value-of select="@citation"/>)</xsl:if></span></p>
  <xsl:if test="source">
    <ul class="quiet"><xsl:for-each select="source"><li><xsl:value-of select="."/></li></xsl:for-each></ul>
  </xsl:if>
</xsl:template>

<xsl:template match="untested">
  <div class="test has-{@kind}"><b class="{@kind}"><xsl:value-of select="@kind"/></b><xsl:value-of select="."/></div>
</xsl:template>

<xsl:template match="row">
  <div class="test{@has}">
    <xsl:for-each select="cell"><b class="{.}"><xsl:value-of select="."/></b></xsl:for-each>
    <code><xsl:value-of select="@id"/></code>
    <xsl:for-each select="remark"><span class="quiet"><xsl:value-of select="concat(' ', .)"/></span></xsl:for-each>
    <xsl:apply-templates select="capture"/>
  </div>
</xsl:template>
</xsl:stylesheet>
