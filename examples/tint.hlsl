// A gradient, tinted. To draw it:
//   asbru run tint.hlsl -e shade --size 64 --uniform tint=1,0.5,0.25,1 --uniform size=64,64 --png tint.png
cbuffer Settings : register(b0) {
    float4 tint;
    float2 size;
};

float4 shade(float4 position : SV_Position) : SV_Target {
    float2 uv = position.xy / size;
    float3 colour = lerp(float3(uv, 0.0), float3(1.0, 1.0, 1.0), saturate(uv.x - uv.y));
    return float4(colour, 1.0) * tint;
}
