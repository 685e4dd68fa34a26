<?xml version="1.0"?>
<!-- Joins texts with themselves, and gives their bytes. -->
<net name="joined_text_bytes" version="11">
  <layers>
    <layer id="0" name="texts" type="Parameter" version="opset1">
      <data shape="?" element_type="string"/>
      <output><port id="0" precision="STRING" names="texts"><dim>-1</dim></port></output>
    </layer>
    <layer id="1" name="join" type="Concat" version="opset1">
      <data axis="0"/>
      <input>
        <port id="0" precision="STRING"><dim>-1</dim></port>
        <port id="1" precision="STRING"><dim>-1</dim></port>
      </input>
      <output><port id="2" precision="STRING"><dim>-1</dim></port></output>
    </layer>
    <layer id="2" name="unpack" type="StringTensorUnpack" version="opset15">
      <input><port id="0" precision="STRING"><dim>-1</dim></port></input>
      <output>
        <port id="1" precision="I32"><dim>-1</dim></port>
        <port id="2" precision="I32"><dim>-1</dim></port>
        <port id="3" precision="U8"><dim>-1</dim></port>
      </output>
    </layer>
    <layer id="3" name="bytes" type="Result" version="opset1">
      <input><port id="0" precision="U8"><dim>-1</dim></port></input>
    </layer>
  </layers>
  <edges>
    <edge from-layer="0" from-port="0" to-layer="1" to-port="0"/>
    <edge from-layer="0" from-port="0" to-layer="1" to-port="1"/>
    <edge from-layer="1" from-port="2" to-layer="2" to-port="0"/>
    <edge from-layer="2" from-port="3" to-layer="3" to-port="0"/>
  </edges>
</net>
